"""The effects of primitives that have no kernel here, by family and by name."""

import re

from .definition import PrimitiveDef

_RANDOM = """
Bernoulli BernoulliExt Dropout Dropout2D Dropout3D DropoutExt DropoutGenMask
DropoutGenMaskExt DropoutGenMaskV3 FuncDropoutExt Gamma Generator LogNormalReverse
LogUniformCandidateSampler Multinomial MultinomialExt MultinomialWithReplacement
NonDeterministicInts ParameterizedTruncatedNormal Poisson StandardLaplace StandardNormal
TruncatedNormal Uniform UniformCandidateSampler UniformExt UniformInt UniformReal
CudnnUniformReal FractionalAvgPool FractionalMaxPool SampleDistortedBoundingBoxV2
"""
_COMMUNICATION = """
AllGather AllGatherV AllReduce AllToAll AllToAllv AlltoAll AlltoAllV AlltoAllVC Barrier
BatchISendIRecv Broadcast CollectiveGather CollectiveScatter FusedPullWeight
FusedPushWeight NeighborExchange NeighborExchangeV2 Pull Push Receive Reduce
ReduceScatter ReduceScatterV Send _AllSwap _HostAllGather _HostReduceScatter
AllGatherMatmul MatmulReduceScatter MatMulAllReduce
"""
_PYTHON = "PyExecute PyFunc PyInterpret HookBackward CellBackwardHook bprop_cut SetAttr"
_INPUT_OUTPUT = """
Debug EnvironDestroyAll GetNext InitDataSetQueue NPUAllocFloatStatus NPUClearFloatStatus
NPUClearFloatStatusV2 NPUGetFloatStatus NPUGetFloatStatusV2 PrintShapeType TensorDump
StackInit StackPush StackPop StackDestroy BatchEnqueue Dequeue TensorReport Morph
"""
_MEMORY = """
CopyToDevice CopyToHost KVCacheMgr SilentCheckV2 SilentCheckV3 SyncBatchNorm
LambApplyOptimizerAssign LambApplyWeightAssign
"""
_EFFECTS = frozenset(
    f"{_RANDOM} {_COMMUNICATION} {_PYTHON} {_INPUT_OUTPUT} {_MEMORY}".split()
)
_EFFECT_NAME = re.compile(
    r"Rand(om|perm|n|Int|Ext|Like).*|Normal(Tensor|Float).*|(Dist|Inner)Comm.*"
    r"|.*Summary|TensorArray.*|MapTensor.*|Buffer(Append|GetItem|Sample)"
)

_WRITES_FIRST = re.compile(
    r"Inplace.*|(List|Dict)Inplace.*|(Dynamic)?Assign.*|IndexAdd|UpdateCache"
    r"|CacheSwapTable|MapCacheIdx|Scatter(Nd)?(Add|Sub|Mul|Div|Max|Min|Update)"
    r"|(Fused)?(Sparse)?Apply[A-Z].*|FusedSparse.*|Fused(Cast)?Ada.*|Adam(W.*)?|SGD"
    r"|Lamb|InnerInplace.*|ScatterAddWithAxis|KVCacheScatterUpdate|CopyWithSlice"
    r"|GroupTopk|SetData|Free|UpdateTo(Device|Remote)"
)
_WRITES_OTHERS = {
    "BatchNormGatherStatsWithCounts": (3, 4),
    "FusedWeightScaleApplyMomentum": (2, 3),
    "InstanceNorm": (3, 4),
    "KvScaleCache": (2,),
    "MlaPreprocess": (16, 25),
    "ReshapeAndCache": (2, 3),
}
_VIEW_NAME = re.compile(r".*View|View(As|Dtype)?|AsStrided|Narrow|Chunk|Diagonal")


def by_convention(name: str) -> PrimitiveDef | None:
    """The flags that MindSpore's naming implies, or None if it implies none."""
    if _WRITES_FIRST.fullmatch(name):
        return PrimitiveDef(name, writes=(0,))
    if name in _WRITES_OTHERS:
        return PrimitiveDef(name, writes=_WRITES_OTHERS[name])
    if name in _EFFECTS or _EFFECT_NAME.fullmatch(name):
        return PrimitiveDef(name, effect=True)
    return PrimitiveDef(name, view=True) if _VIEW_NAME.fullmatch(name) else None
