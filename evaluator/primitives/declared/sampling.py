"""Primitives that draw random numbers."""

from ..definition import PrimitiveDef

buffer_sample = PrimitiveDef("BufferSample", random=True)
cudnn_uniform_real = PrimitiveDef("CudnnUniformReal", random=True)
dropout2d_ext = PrimitiveDef("Dropout2dExt", random=True)
dropout_gen_mask = PrimitiveDef("DropoutGenMask", random=True, white_listed=True)
dropout_gen_mask_ext = PrimitiveDef("DropoutGenMaskExt", random=True)
dropout_gen_mask_v3 = PrimitiveDef("DropoutGenMaskV3", random=True)
fractional_avg_pool = PrimitiveDef("FractionalAvgPool", random=True)
fractional_max_pool = PrimitiveDef("FractionalMaxPool", random=True)
func_dropout_ext = PrimitiveDef("FuncDropoutExt", random=True)
gamma = PrimitiveDef("Gamma", random=True)
generate_eod_mask_v2 = PrimitiveDef("GenerateEodMaskV2", random=True)
inplace_bernoulli_scalar = PrimitiveDef(
    "InplaceBernoulliScalar", random=True, writes=(0,)
)
inplace_bernoulli_tensor = PrimitiveDef(
    "InplaceBernoulliTensor", random=True, writes=(0,)
)
inplace_exponential = PrimitiveDef("InplaceExponential", random=True, writes=(0,))
inplace_random = PrimitiveDef("InplaceRandom", random=True, writes=(0,))
insert_gem_v2_in_backward = PrimitiveDef("InsertGemV2InBackward", random=True)
log_normal_reverse = PrimitiveDef("LogNormalReverse", random=True)
log_uniform_candidate_sampler = PrimitiveDef("LogUniformCandidateSampler", random=True)
multinomial_ext = PrimitiveDef("MultinomialExt", random=True)
multinomial_with_replacement = PrimitiveDef("MultinomialWithReplacement", random=True)
non_deterministic_ints = PrimitiveDef("NonDeterministicInts", random=True)
parameterized_truncated_normal = PrimitiveDef(
    "ParameterizedTruncatedNormal", random=True
)
poisson = PrimitiveDef("Poisson", random=True)
sample_distorted_bounding_box_v2 = PrimitiveDef(
    "SampleDistortedBoundingBoxV2", random=True
)
speed_fusion_attention = PrimitiveDef("SpeedFusionAttention", random=True)
uniform = PrimitiveDef("Uniform", random=True)
uniform_candidate_sampler = PrimitiveDef("UniformCandidateSampler", random=True)
