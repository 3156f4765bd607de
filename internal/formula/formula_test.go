package formula

import (
	"regexp"
	"strings"
	"testing"

	"kiln/internal/cltype"
)

// request reads text in which each $name is an operand of that type. $whole and $fraction are numbers.
func request(text string) Request {
	operands := regexp.MustCompile(`\$[a-z]+`)
	r := Request{Parts: operands.Split(text, -1)}
	for _, name := range operands.FindAllString(text, -1) {
		t, isNumber := map[string]Type{"$whole": WholeNumber, "$fraction": Fraction}[name]
		if !isNumber {
			t = Of(max(cltype.Char, scalarNamed(name[1:])))
		}
		r.Operands = append(r.Operands, t)
	}
	return r
}

func TestResultTypes(t *testing.T) {
	for text, want := range map[string]string{
		"$uchar + $uchar": "uchar", "$uchar + $char": "short", "$uint - $int": "long", "$uint * $short": "long",
		"$ushort + $int": "int", "$uint + $ulong": "ulong", "$long * $float": "float", "$float + $double": "double",
		"$half * $uchar": "half", "$half * $int": "float", "$half * 0.5": "half", "$uchar * $whole + 1": "uchar",
		"$int * $fraction": "float", "$int * 2.0": "float", "$int / $int": "float", "$int // 2": "int",
		"i / 3 + $double": "double", "sqrt($long)": "float", "floor($short)": "short", "i + $int": "long",
		"$double > 0": "int", "($double > 0) * $uchar": "uchar", "$float ? 1 : 0.5": "float", "$int ? $char : 3": "char",
		"$uchar << $long": "uchar", "1 << $uint": "uint", "$int ** 3": "int", "$int ** -1": "float", "$int ** $int": "float",
		"(uint)$float": "uint", "half($double)": "half", "$char + 1u": "long", "$half + 1f": "float", "$char + -128": "char",
		"$ulong * 0xffffffffffffffff": "ulong", "$uchar < -1": "int",
	} {
		if f, err := Compile(request(text)); err != nil {
			t.Errorf("%s: %v", text, err)
		} else if f.Result.String() != want {
			t.Errorf("%s is %s, want %s", text, f.Result, want)
		}
	}
}

func TestPrecedence(t *testing.T) {
	for text, want := range map[string]string{
		"1 + 2 * 3 - 4":              "(1 + (2 * 3)) - 4",
		"1 << 2 + 3 < 4 == 5":        "((1 << (2 + 3)) < 4) == 5",
		"1 | 2 ^ 3 & 4 === 5":        "1 | (2 ^ (3 & (4 == 5)))",
		"1 || 2 && !3":               "1 || (2 && (!3))",
		"-i ** 3 ** -i":              "-(i ** (3 ** (-i)))",
		"-3 ** 2":                    "-(3 ** 2)",
		"1 ? 2 : 3 ? 4 : 5":          "1 ? 2 : (3 ? 4 : 5)",
		"(float)i / 2 // 3 % 4":      "((float(i) / 2) // 3) % 4",
		"\t1e-3+.5E+1 *\r\n 0xe+1\n": "(0.001 + (5.0 * 14)) + 1",
	} {
		got, err := Compile(request(text))
		explicit, explicitErr := Compile(request(want))
		if err != nil || explicitErr != nil || got.Code != explicit.Code {
			t.Errorf("%s is not read as %s (errors: %v, %v)", text, want, err, explicitErr)
		}
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		"2 * x + $int":            "unknown name \"x\"; write ${x} for a value of the script, or i for the element's index\n  2 * x + ${…}\n      ^",
		"$float + sine(i)":        "unknown function \"sine\"; did you mean \"sin\"?\n  ${…} + sine(i)\n         ^",
		"Math.sqrt(i)":            `did you mean "sqrt"?`,
		"$float[i + 1]":           "unexpected '['; a buffer stands for its element i",
		"$float; }":               "unexpected ';'",
		"$float +":                "expected a value, but the expression ends",
		"":                        "expected a value, but the expression ends",
		"(i":                      `expected ")", but the expression ends`,
		"2 $float":                `expected an operator, not "${…}"`,
		"i--1":                    `expected an operator, not "--"`,
		"0 < i < 9":               "comparisons do not chain",
		"pow(i)":                  "pow takes two arguments, not 1",
		"2x":                      `"2x" is not a number`,
		"010":                     `"010" is not a number`,
		"$uchar + 256":            "256 is outside the range of uchar, 0 to 255",
		"$uint * -1":              "-1 is outside the range of uint",
		"$float * 1e39":           "too large for float",
		"$float & 1":              "&: it takes integers",
		"i << 0.5":                "the second operand must be an integer",
		"$ulong + i":              "no type holds both long and ulong",
		strings.Repeat("(", 300):  "nests at most 200 deep",
		strings.Repeat("-~", 300): "nests at most 200 deep",
		strings.Repeat("i+", 9e3): "at most 16384 bytes",
	} {
		if _, err := Compile(request(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got the error %v, want one with %q", text, err, want)
		}
	}
}

// FuzzCompile checks that any text is refused, or becomes statements in Kiln's own words.
func FuzzCompile(f *testing.F) {
	for _, seed := range []string{"2 * $float + sin(i) ** 2", "$int ? (uchar)$whole // 0x1fu : ~1 << 3", "clamp($half, -.5e1, M_PI) != 1f"} {
		f.Add(seed)
	}
	statements := regexp.MustCompile(`^\(long i(, [a-z]+ p\d+)*\) \{\n(  [a-z]+ t\d+ = [-\w (),?:<>=!&|^~+*%]+;\n)*  return (i|[tp]\d+);\n\}\n$`)
	f.Fuzz(func(t *testing.T, text string) {
		compiled, err := Compile(request(text))
		if err == nil && !statements.MatchString(compiled.Code) {
			t.Fatalf("%q became\n%s", text, compiled.Code)
		}
	})
}
