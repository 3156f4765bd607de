package repl

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kiln/runtime"
)

func (s *session) help(name string) error {
	if name != "" {
		text, err := s.explain(strings.TrimSuffix(filePath(name), "()"))
		if err == nil {
			say(os.Stdout, text)
		}
		return err
	}
	for _, c := range commands() {
		say(os.Stdout, fmt.Sprintf("  %-20s%s", "."+c.name+" "+c.argument, c.summary))
	}
	say(os.Stdout, "\nTab completes, Ctrl-R searches the history, Ctrl-C stops what is running, and _ is the last result.\n"+
		"The exports of the kiln/* modules need no import.")
	return nil
}

// explain prefers the user's own value to a name of Kiln's.
func (s *session) explain(name string) (string, error) {
	ctx, path := s.keys.context(), strings.Split(name, ".")
	value, last := s.vm.Explain(ctx, path), len(path)-1
	if !slices.Contains(s.ownNames(), path[0]) {
		text, err := s.reference.Help(name)
		if err != nil && value.Text != "" { // such as Math.max
			return value.Text, nil
		}
		return text, err
	}
	if owner := s.vm.Explain(ctx, path[:last]); owner.Class != "" && value.Class == "" {
		if text, err := s.reference.Help(owner.Class + "." + path[last]); err == nil {
			return text, nil
		}
	}
	if value.Text == "" {
		return "", fmt.Errorf("%s has no value to explain; try .help %s", name, path[0])
	}
	if text, err := s.reference.Help(value.Class); err == nil && value.Class != "" {
		return value.Text + "\n\n" + text, nil
	} else if text, err := s.reference.Help(name); err == nil && s.hasImported(name) {
		return text, nil
	}
	return value.Text, nil
}

// plainWord matches what newcomers type for help or to leave.
var plainWord = regexp.MustCompile(`^\s*(help|exit|quit)\b\s*(?:\(\s*([^;]*?)\s*\)|([\w$./]*))\s*;?\s*$`)

// runPlainWord reports false for any other input, and for a word that the user has given a meaning.
func (s *session) runPlainWord(input string) (bool, error) {
	match := plainWord.FindStringSubmatch(input)
	if match == nil || slices.Contains(s.ownNames(), match[1]) {
		return false, nil
	}
	argument := match[2] + match[3]
	if match[1] == "help" {
		return true, s.help(argument)
	}
	code, err := strconv.ParseUint("0"+argument, 10, 8)
	return err == nil, &runtime.ExitError{Code: int(code)}
}
