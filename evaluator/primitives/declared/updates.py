"""Optimisers and other primitives that change memory."""

from ..definition import PrimitiveDef

adam_no_update_param = PrimitiveDef("AdamNoUpdateParam", effect=True)
adam_w = PrimitiveDef("AdamW", writes=(0, 1, 2))
apply_adagrad_da = PrimitiveDef("ApplyAdagradDA", writes=(0, 1, 2), white_listed=True)
apply_adagrad_v2 = PrimitiveDef("ApplyAdagradV2", writes=(0, 1), white_listed=True)
apply_adam_w = PrimitiveDef("ApplyAdamW", writes=(0, 1, 2))
apply_adam_with_amsgrad = PrimitiveDef(
    "ApplyAdamWithAmsgrad", writes=(0, 1, 2, 3), white_listed=True
)
apply_add_sign = PrimitiveDef("ApplyAddSign", writes=(0, 1), white_listed=True)
apply_keras_momentum = PrimitiveDef(
    "ApplyKerasMomentum", writes=(0, 1), white_listed=True
)
apply_power_sign = PrimitiveDef("ApplyPowerSign", writes=(0, 1), white_listed=True)
as_strided = PrimitiveDef("AsStrided", view=True)
batch_norm_elemt = PrimitiveDef("BatchNormElemt", writes=(1, 2))
batch_norm_gather_stats_with_counts = PrimitiveDef(
    "BatchNormGatherStatsWithCounts", writes=(3, 4)
)
cache_swap_table = PrimitiveDef("CacheSwapTable", writes=(0,), white_listed=True)
copy_to_device = PrimitiveDef("CopyToDevice", effect=True)
copy_to_host = PrimitiveDef("CopyToHost", effect=True)
copy_with_slice = PrimitiveDef("CopyWithSlice", writes=(0,))
detach = PrimitiveDef("Detach", writes=(0,))
free = PrimitiveDef("Free", writes=(0,))
fused_ada_factor_with_global_norm = PrimitiveDef(
    "FusedAdaFactorWithGlobalNorm", writes=(7, 8, 9, 10, 11)
)
fused_cast_adam_weight_decay = PrimitiveDef(
    "FusedCastAdamWeightDecay", writes=(0, 1, 2)
)
fused_sparse_adam = PrimitiveDef("FusedSparseAdam", writes=(0, 1, 2))
fused_sparse_ftrl = PrimitiveDef("FusedSparseFtrl", writes=(0, 1, 2))
fused_sparse_lazy_adam = PrimitiveDef("FusedSparseLazyAdam", writes=(0, 1, 2))
fused_sparse_proximal_adagrad = PrimitiveDef(
    "FusedSparseProximalAdagrad", writes=(0, 1)
)
fused_weight_scale_apply_momentum = PrimitiveDef(
    "FusedWeightScaleApplyMomentum", writes=(2, 3)
)
get_data = PrimitiveDef("GetData", effect=True)
group_topk = PrimitiveDef("GroupTopk", writes=(0,))
inplace_grouped_matmul_add = PrimitiveDef("InplaceGroupedMatmulAdd", writes=(3,))
inplace_matmul_add = PrimitiveDef("InplaceMatmulAdd", writes=(2,))
instance_norm = PrimitiveDef("InstanceNorm", writes=(3, 4))
kv_cache_mgr = PrimitiveDef("KVCacheMgr", effect=True)
kv_cache_scatter_update = PrimitiveDef("KVCacheScatterUpdate", writes=(0,))
kv_scale_cache = PrimitiveDef("KvScaleCache", writes=(2,))
lamb_apply_optimizer_assign = PrimitiveDef("LambApplyOptimizerAssign", effect=True)
lamb_apply_weight_assign = PrimitiveDef("LambApplyWeightAssign", effect=True)
map_cache_idx = PrimitiveDef("MapCacheIdx", writes=(0,), white_listed=True)
mla_preprocess = PrimitiveDef("MlaPreprocess", writes=(16, 25))
reshape_and_cache = PrimitiveDef("ReshapeAndCache", writes=(2, 3))
scatter_add_with_axis = PrimitiveDef("ScatterAddWithAxis", writes=(0,))
scatter_non_aliasing_add = PrimitiveDef(
    "ScatterNonAliasingAdd", writes=(0,), white_listed=True
)
set_data = PrimitiveDef("SetData", writes=(0,))
silent_check_v2 = PrimitiveDef("SilentCheckV2", effect=True)
silent_check_v3 = PrimitiveDef("SilentCheckV3", effect=True)
sparse_apply_adadelta = PrimitiveDef(
    "SparseApplyAdadelta", writes=(0, 1, 2), white_listed=True
)
sparse_apply_adagrad = PrimitiveDef("SparseApplyAdagrad", writes=(0, 1))
sparse_apply_adagrad_da = PrimitiveDef("SparseApplyAdagradDA", writes=(0, 1, 2))
sparse_apply_adagrad_v2 = PrimitiveDef("SparseApplyAdagradV2", writes=(0, 1))
sparse_apply_centered_rms_prop = PrimitiveDef(
    "SparseApplyCenteredRMSProp", writes=(0, 1, 2, 3)
)
sparse_apply_ftrl = PrimitiveDef("SparseApplyFtrl", writes=(0, 1, 2), white_listed=True)
sparse_apply_ftrl_v2 = PrimitiveDef("SparseApplyFtrlV2", writes=(0, 1, 2))
sparse_apply_momentum = PrimitiveDef("SparseApplyMomentum", writes=(0, 1))
sparse_apply_proximal_adagrad = PrimitiveDef(
    "SparseApplyProximalAdagrad", writes=(0, 1), white_listed=True
)
sparse_apply_rms_prop = PrimitiveDef(
    "SparseApplyRMSProp", writes=(0, 1, 2), white_listed=True
)
sync_batch_norm = PrimitiveDef("SyncBatchNorm", effect=True)
update_cache = PrimitiveDef("UpdateCache", writes=(0,), white_listed=True)
update_to_device = PrimitiveDef("UpdateToDevice", writes=(0,))
update_to_remote = PrimitiveDef("UpdateToRemote", writes=(0,))

# These change nothing, whatever their names suggest.
apply_came_part1 = PrimitiveDef("ApplyCamePart1")
apply_came_part2 = PrimitiveDef("ApplyCamePart2")
apply_came_part3 = PrimitiveDef("ApplyCamePart3")
apply_came_part4 = PrimitiveDef("ApplyCamePart4")
apply_rotary_pos_emb = PrimitiveDef("ApplyRotaryPosEmb")
