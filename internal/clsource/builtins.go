package clsource

import (
	"regexp"
	"strings"
	"sync"
)

func anyOf(patterns string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("^(?:" + strings.Join(strings.Fields(patterns), "|") + ")$")
	})
}

// verdict is what a name gives the code that uses it, and whether it may be called without being defined.
type verdict struct {
	traits  trait
	builtin bool
}

func judge(name string) verdict {
	switch {
	case name == "printf":
		return verdict{traits: hasEffects, builtin: true}
	case harmless().MatchString(name), ownWork().MatchString(name):
		return verdict{builtin: true}
	case ofRange().MatchString(name):
		return verdict{traits: seesRange, builtin: true}
	case ofGroups().MatchString(name):
		return verdict{traits: seesGroups, builtin: true}
	case foreign().MatchString(name):
		return verdict{traits: anything}
	}
	return verdict{}
}

var ofRange = anyOf(`get_global_(?:size|offset|linear_id)`)

// ofGroups includes the names that Kiln's own headers define.
var ofGroups = anyOf(`
	(?:__)?local to_local barrier reqd_work_group_size get_(?:local|enqueued|group|num|sub|max_sub)_\w+
	(?:async_)?work_group_\w+ (?:intel_)?sub_group_\w+ wait_group_events (?i:kiln_sub)\w+`)

// foreign matches assembly, device-side launches, and the families of names that belong to vendors and compilers.
var foreign = anyOf(`
	asm extern get_kernel_\w+ get_default_queue enqueue_\w+ ndrange_\w+
	(?:intel|amd|arm|qcom|pocl|llvm)_\w+ __\w+ _[A-Z]\w* _cl_\w+`)

// harmless matches the exceptions to ofGroups and foreign.
var harmless = anyOf(`
	__(?:kernel|global|constant|private|generic|read_only|write_only|read_write)
	__(?:attribute|inline|restrict|const|volatile|typeof|alignof|always_inline|packed|aligned|func)(?:__)?
	__[A-Z][A-Z_]*__ __builtin_(?:expect|assume|unreachable) _Pragma _Bool _Static_assert _Alignof
	work_group_size_hint`)

// ownWork matches what may stand before a bracket without being defined by the
// program: keywords, attributes, and the builtins that concern one work-item alone.
var ownWork = anyOf(`
	if else for while do switch case return sizeof typeof vec_step const volatile restrict unsigned signed void
	(?:u?char|u?short|u?int|u?long|half|float|double|bool)\d*
	aligned endian vec_type_hint ext_vector_type opencl_unroll_hint
	get_global_id get_work_dim get_fence to_global to_private prefetch (?:read_|write_)?mem_fence
	(?:convert|as|atomic|atom|native|half|fast|get_image|dot|bitfield)_\w+ ATOMIC_VAR_INIT
	v(?:load|store)\w* (?:read|write)_image(?:f|i|ui|h)
	a?(?:sin|cos|tan)(?:h|pi)? atan2(?:pi)? sincos cbrt ceil copysign erfc? exp(?:2|10|m1)? fabs fdim floor
	fma fmax fmin fmod fract frexp hypot ilogb ldexp lgamma(?:_r)? log(?:2|10|1p|b)? mad maxmag minmag modf nan
	nextafter pow[nr]? remainder remquo rint rootn round r?sqrt tgamma trunc
	abs(?:_diff)? (?:add|sub|mad)_sat r?hadd clamp clz ctz (?:mad|mul)(?:_hi|24) max min rotate upsample popcount
	bit_reverse degrees radians mix (?:smooth)?step sign cross dot distance length normalize
	is(?:equal|notequal|greater|greaterequal|less|lessequal|lessgreater|finite|inf|nan|normal|ordered|unordered)
	signbit any all bitselect select shuffle2?`)
