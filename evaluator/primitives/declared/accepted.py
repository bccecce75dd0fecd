"""The other built-ins that the validator of MindSpore 1.6 accepts."""

from ..definition import PrimitiveDef

compute_accidental_hits = PrimitiveDef("ComputeAccidentalHits", white_listed=True)
csr_mul = PrimitiveDef("CSRMul", white_listed=True)
csr_mv = PrimitiveDef("CSRMV", white_listed=True)
csr_reduce_sum = PrimitiveDef("CSRReduceSum", white_listed=True)
dropout_do_mask = PrimitiveDef("DropoutDoMask", white_listed=True)
dynamic_assign = PrimitiveDef("DynamicAssign", writes=(0,), white_listed=True)
dynamic_resize_nearest_neighbor = PrimitiveDef(
    "DynamicResizeNearestNeighbor", white_listed=True
)
dynamic_stitch = PrimitiveDef("DynamicStitch", white_listed=True)
extract_volume_patches = PrimitiveDef("ExtractVolumePatches", white_listed=True)
get_ref_key = PrimitiveDef("get_ref_key", white_listed=True)
gpu_convert_to_dynamic_shape = PrimitiveDef(
    "GpuConvertToDynamicShape", white_listed=True
)
layer_norm_beta_gamma_backprop = PrimitiveDef(
    "LayerNormBetaGammaBackprop", white_listed=True
)
layer_norm_beta_gamma_backprop_v2 = PrimitiveDef(
    "LayerNormBetaGammaBackpropV2", white_listed=True
)
layer_norm_x_backprop = PrimitiveDef("LayerNormXBackprop", white_listed=True)
layer_norm_x_backprop_v2 = PrimitiveDef("LayerNormXBackpropV2", white_listed=True)
make_ref = PrimitiveDef("make_ref", white_listed=True)
make_ref_key = PrimitiveDef("MakeRefKey", white_listed=True)
map_uniform = PrimitiveDef("MapUniform", white_listed=True)
memcpy_async = PrimitiveDef("memcpy_async", white_listed=True)
non_max_suppression_v3 = PrimitiveDef("NonMaxSuppressionV3", white_listed=True)
pad_and_shift = PrimitiveDef("PadAndShift", white_listed=True)
pooling = PrimitiveDef("Pooling", white_listed=True)
pooling_grad = PrimitiveDef("PoolingGrad", white_listed=True)
relu_grad_v2 = PrimitiveDef("ReluGradV2", white_listed=True)
relu_v2 = PrimitiveDef("ReLUV2", white_listed=True)
scalar_summary = PrimitiveDef("ScalarSummary", effect=True, white_listed=True)
sequence_mask = PrimitiveDef("SequenceMask", white_listed=True)
state_setitem = PrimitiveDef("state_setitem", white_listed=True)
sub_and_filter = PrimitiveDef("SubAndFilter", white_listed=True)
tensor_array_stack = PrimitiveDef("TensorArrayStack", effect=True, white_listed=True)
tensor_summary = PrimitiveDef("TensorSummary", effect=True, white_listed=True)
unique_grad = PrimitiveDef("UniqueGrad", white_listed=True)
