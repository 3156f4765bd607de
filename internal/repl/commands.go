package repl

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
	"unicode"

	"kiln/internal/files"
	"kiln/internal/spell"
	"kiln/runtime"
)

type command struct {
	name, argument, summary string
	run                     func(*session, string) error
}

func commands() []command {
	return []command{
		{"help", "[NAME]", "list these commands, or explain a name such as gpu, gpu.record or kiln/array", (*session).help},
		{"devices", "", "list the devices", (*session).listDevices},
		{"device", "[SELECTOR]", "show the device that gpu is, or choose another", (*session).device},
		{"load", "FILE", "run a file as if it had been typed here", (*session).load},
		{"save", "FILE", "write the inputs that have run to a file", (*session).save},
		{"time", "CODE", "run code and show how long it and its device work took", (*session).time},
		{"mem", "", "show how much device memory is in use", (*session).memory},
		{"exit", "", "leave (also Ctrl-D)", func(*session, string) error { return &runtime.ExitError{} }},
	}
}

func commandNames() []string {
	var names []string
	for _, c := range commands() {
		names = append(names, c.name)
	}
	return names
}

// splitCommand takes ".name argument" apart. No program starts with a dot and a letter.
func splitCommand(input string) (name, argument string, ok bool) {
	text, ok := strings.CutPrefix(strings.TrimSpace(input), ".")
	if !ok || text == "" || !unicode.IsLetter(rune(text[0])) {
		return "", "", false
	}
	name = strings.Fields(text)[0]
	return name, strings.TrimSpace(text[len(name):]), true
}

func (s *session) command(name, argument string) error {
	for _, c := range commands() {
		if c.name != name {
			continue
		}
		optional := strings.HasPrefix(c.argument, "[")
		if !optional && (argument == "") != (c.argument == "") {
			return errors.New(strings.TrimSpace("usage: ." + c.name + " " + c.argument))
		}
		return c.run(s, argument)
	}
	return spell.Unknown("command", name, commandNames())
}

func (s *session) help(name string) error {
	if name != "" {
		text, err := s.reference.Help(name)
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

// filePath reads a command's argument, which may be in quotes.
func filePath(argument string) string {
	if last := len(argument) - 1; last > 0 && argument[0] == argument[last] && strings.ContainsRune(`"'`, rune(argument[0])) {
		argument = argument[1:last]
	}
	return expandHome(argument)
}

func (s *session) load(argument string) error {
	ctx, path := s.keys.context(), filePath(argument)
	value, err := s.vm.EvalFile(ctx, path)
	if err != nil {
		return err
	}
	if data, err := os.ReadFile(path); err == nil {
		text, _ := files.Text(data) // EvalFile has just decoded the same
		if strings.HasPrefix(text, "#!") {
			_, text, _ = strings.Cut(text, "\n")
		}
		s.inputs = append(s.inputs, text)
	}
	return s.show(ctx, value)
}

func (s *session) save(argument string) error {
	path := filePath(argument)
	if info, err := os.Stat(path); err == nil && info.Size() > 0 && !s.saved[path] {
		s.saved[path] = true
		return fmt.Errorf("%s exists; repeat the command to replace it", path)
	}
	var script strings.Builder
	script.WriteString(s.imports())
	for _, input := range s.inputs {
		// Without a semicolon, an input that starts with a bracket would continue the one before.
		if input = strings.TrimSpace(input); strings.IndexAny(input, "([`+-/") == 0 && !strings.HasPrefix(input, "//") {
			input = ";" + input
		}
		script.WriteString(input + "\n")
	}
	err := new(files.Access).WriteAtomic(path, files.Bytes([]byte(script.String())))
	if err == nil {
		s.saved[path] = true
		say(os.Stdout, "Saved to "+path)
	}
	return err
}

func (s *session) time(code string) error {
	ctx, start := s.keys.context(), time.Now()
	value, err := s.eval(ctx, code)
	if err != nil {
		return err
	}
	issued := time.Since(start)
	if err := s.sync(ctx); err != nil {
		return err
	}
	total := time.Since(start)
	if err := s.show(ctx, value); err != nil {
		return err
	}
	say(os.Stdout, fmt.Sprintf("%.3f ms, the last %.3f ms waiting for the device", total.Seconds()*1000, (total-issued).Seconds()*1000))
	return nil
}
