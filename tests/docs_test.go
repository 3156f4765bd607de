package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"kiln/internal/testenv"
)

// scriptBlock matches code fenced as js or ts. Code fenced as "js fragment" is not a whole script.
var scriptBlock = regexp.MustCompile("(?ms)^ *```(js|ts) *\n(.*?)^ *``` *$")

// The blocks of a page run in order in one folder, so one may read what an earlier one wrote.
func TestDocumentedScriptsRun(t *testing.T) {
	t.Parallel()
	kiln, blocks := testenv.Kiln(t), 0
	for _, page := range append(find(t, "README.md"), find(t, "docs/*.md")...) {
		contents, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		text, folder := string(contents), t.TempDir()
		for _, match := range scriptBlock.FindAllStringSubmatchIndex(text, -1) {
			blocks++
			language, code := text[match[2]:match[3]], text[match[4]:match[5]]
			line := 1 + strings.Count(text[:match[0]], "\n")
			t.Run(fmt.Sprintf("%s:%d", filepath.Base(page), line), func(t *testing.T) {
				// Padded, so that an error's line is the page's.
				script := filepath.Join(folder, filepath.Base(page)+"."+language)
				if err := os.WriteFile(script, []byte(strings.Repeat("\n", line)+code), 0o600); err != nil {
					t.Fatal(err)
				}
				run(t, folder, nil, kiln, "run", script)
			})
		}
	}
	if blocks == 0 {
		t.Error("found no code in the documentation")
	}
}
