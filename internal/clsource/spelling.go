package clsource

import (
	"fmt"
	"strings"
)

// Header writes defines as a header, with one line for each.
func Header(defines []Define) (string, error) { return (&settings{defines: defines}).defineLines() }

// Options writes defines as compiler options, which mean the same to Request.Options and to a POSIX shell.
func Options(defines []Define) (string, error) {
	if _, err := Header(defines); err != nil {
		return "", err
	}
	words := make([]string, len(defines))
	for i, define := range defines {
		tokens := lex(joinLines(lineEnds.Replace(define.Value)).text)
		var value strings.Builder
		for j, t := range tokens {
			if j > 0 && t.start != tokens[j-1].end() {
				value.WriteByte(' ')
			}
			if t.text[0] == '"' || t.text[0] == '\'' {
				value.WriteString(inLiteral.Replace(t.text))
			} else {
				value.WriteString(inCode.Replace(t.text))
			}
		}
		words[i] = "-D" + define.Name + "=" + value.String()
		if strings.Trim(words[i], plainInShell) != "" {
			words[i] = `-D"` + strings.ReplaceAll(words[i][len("-D"):], `"`, `\"`) + `"`
		}
	}
	return strings.Join(words, " "), nil
}

const plainInShell = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_=+-.,/:"

// What a shell still reads between double quotes is given C's other spelling for it.
var (
	inLiteral = strings.NewReplacer(`\\`, octal('\\'), `\"`, octal('"'), `\ `, " ",
		`\$`, octal('$'), `$`, octal('$'), "\\`", octal('`'), "`", octal('`'), `\!`, octal('!'), `!`, octal('!'))
	inCode = strings.NewReplacer(`$`, `\u0024`, "`", `\u0060`)
)

func octal(c byte) string { return fmt.Sprintf(`\%03o`, c) }
