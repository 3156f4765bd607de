package clsource

import (
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestOptionsMeanTheSameToKilnAndToAShell(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "1", " ", "$x", "$(true)", "`true`", "!", ";", "'", `"`, `\`, "\n", "*", "é", "-I", "//"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 6).Draw(t, "pieces"), "")
		defines := []Define{{"TEXT", strconv.Quote(text)}, {"CODE(x)", text}}
		options, err := Options(defines)
		if err != nil {
			if options, err = Options(defines[:1]); err != nil {
				t.Fatal(err)
			}
			defines = defines[:1]
		}
		read, err := readSettings(&Request{Options: options})
		if err != nil || len(read.defines) != len(defines) || len(read.options)+len(read.folders) > 0 {
			t.Fatalf("%s is read as %+v (%v)", options, read, err)
		}
		if got, _ := strconv.Unquote(read.defines[0].Value); got != text {
			t.Fatalf("%s holds %q", options, got)
		}
		words, err := exec.Command("sh", "-c", `printf '%s\n' `+options).Output()
		var shell []Define
		for word := range strings.Lines(string(words)) {
			shell = append(shell, defineOption(strings.TrimSuffix(word[len("-D"):], "\n")))
		}
		if err != nil || !slices.Equal(shell, read.defines) {
			t.Fatalf("%s is %q to a shell (%v), and %q to Kiln", options, shell, err, read.defines)
		}
	})
}
