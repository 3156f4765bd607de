package clsource

import (
	"slices"
	"strings"
	"sync"
)

// verdict is what a name gives the code that uses it, and whether it may be called without being defined.
type verdict struct {
	traits  trait
	builtin bool
	// byPrefix marks a name that only starts like a family of functions, and so may be the user's own.
	byPrefix bool
}

func judge(name string) verdict {
	switch {
	case name == "printf":
		return verdict{traits: hasEffects, builtin: true}
	case ownWork().names[name], isPredefinedMacro(name), scalarNames().names[strings.TrimRight(name, "0123456789")]:
		return verdict{builtin: true}
	case ofRange().has(name):
		return verdict{traits: seesRange, builtin: true}
	case ofGroups().names[name]:
		return verdict{traits: seesGroups, builtin: true}
	case foreign().names[name], isReserved(name):
		return verdict{traits: anything}
	case ownWork().has(name):
		return verdict{builtin: true, byPrefix: true}
	case ofGroups().has(name):
		return verdict{traits: seesGroups, builtin: true, byPrefix: true}
	case foreign().has(name):
		return verdict{traits: anything, byPrefix: true}
	}
	return verdict{}
}

// isReserved is true of the names that belong to compilers.
func isReserved(name string) bool {
	return len(name) > 1 && name[0] == '_' && (name[1] == '_' || 'A' <= name[1] && name[1] <= 'Z')
}

// isPredefinedMacro is true of names such as __OPENCL_VERSION__.
func isPredefinedMacro(name string) bool {
	return strings.HasPrefix(name, "__") && strings.HasSuffix(name, "__") && name == strings.ToUpper(name)
}

// nameSet is quicker to make than a regular expression, which matters at a program's first launch.
type nameSet struct {
	names    map[string]bool
	prefixes []string
}

// namesIn reads a list of names, in which a last * stands for any ending.
func namesIn(list string) func() nameSet {
	return sync.OnceValue(func() nameSet {
		set := nameSet{names: map[string]bool{}}
		for name := range strings.FieldsSeq(list) {
			if prefix, open := strings.CutSuffix(name, "*"); open {
				set.prefixes = append(set.prefixes, prefix)
			} else {
				set.names[name] = true
			}
		}
		return set
	})
}

func (s nameSet) has(name string) bool {
	return s.names[name] || slices.ContainsFunc(s.prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

var ofRange = namesIn(`get_global_size get_global_offset get_global_linear_id`)

// ofGroups includes the names that Kiln's own headers define.
var ofGroups = namesIn(`
	local __local to_local barrier reqd_work_group_size wait_group_events
	get_local_* get_enqueued_* get_group_* get_num_* get_sub_* get_max_sub_*
	work_group_* async_work_group_* sub_group_* intel_sub_group_* kiln_sub* KILN_SUB*`)

// foreign holds assembly, device-side launches, and the families of names that belong to vendors and compilers.
var foreign = namesIn(`
	asm extern get_kernel_* get_default_queue enqueue_* ndrange_*
	intel_* amd_* arm_* qcom_* pocl_* llvm_* _cl_*`)

var scalarNames = namesIn(`char uchar short ushort int uint long ulong half float double bool`)

// ownWork holds the keywords, attributes and builtins that concern one work-item alone.
var ownWork = namesIn(`
	if else for while do switch case return sizeof typeof vec_step const volatile restrict unsigned signed void
	__kernel __global __constant __private __generic __read_only __write_only __read_write
	__attribute__ __inline __inline__ __restrict __restrict__ __const __const__ __volatile__ __typeof__ __alignof__
	__always_inline__ __packed__ __aligned__ __func__ __builtin_expect __builtin_assume __builtin_unreachable
	_Pragma _Bool _Static_assert _Alignof
	aligned endian vec_type_hint work_group_size_hint ext_vector_type opencl_unroll_hint

	get_global_id get_work_dim get_fence to_global to_private prefetch mem_fence read_mem_fence write_mem_fence
	convert_* as_* atomic_* atom_* ATOMIC_VAR_INIT native_* half_* fast_* dot_* bitfield_* vload* vstore*
	get_image_* read_image* write_image*

	sin cos tan sinh cosh tanh sinpi cospi tanpi sincos asin acos atan asinh acosh atanh asinpi acospi atanpi
	atan2 atan2pi cbrt ceil copysign erf erfc exp exp2 exp10 expm1 fabs fdim floor fma fmax fmin fmod fract frexp
	hypot ilogb ldexp lgamma lgamma_r log log2 log10 log1p logb mad maxmag minmag modf nan nextafter
	pow pown powr remainder remquo rint rootn round rsqrt sqrt tgamma trunc

	abs abs_diff add_sat sub_sat mad_sat hadd rhadd clamp clz ctz mad_hi mul_hi mad24 mul24 max min rotate
	upsample popcount bit_reverse degrees radians mix step smoothstep sign cross dot distance length normalize

	isequal isnotequal isgreater isgreaterequal isless islessequal islessgreater isfinite isinf isnan isnormal
	isordered isunordered signbit any all bitselect select shuffle shuffle2`)
