// Package reference reads Kiln's own TypeScript declarations, so that the REPL's
// help and the editors' come from one text.
package reference

import (
	"slices"
	"strings"
	"unicode"

	"kiln/internal/inspect"
)

// Entry is one declaration.
type Entry struct {
	// Kind is the keyword that declares it, such as "interface", "module" or
	// "function". It is empty for a member of an interface or a class.
	Kind      string
	Name      string // empty for a call or index signature
	Signature string
	Doc       string
	Members   []*Entry
}

// IsValue reports whether the entry exists at run time.
func (e *Entry) IsValue() bool {
	return e.Kind != "interface" && e.Kind != "type" && e.Kind != "module"
}

// TypeName returns the name that the entry's type starts with, if it is a variable or a property.
func (e *Entry) TypeName() string {
	_, after, _ := strings.Cut(e.Signature, e.Name)
	after, ok := strings.CutPrefix(strings.TrimPrefix(after, "?"), ": ")
	if !ok {
		return ""
	}
	return leadingName(after)
}

// Find returns the members that have a name: several if it is overloaded.
func (e *Entry) Find(name string) []*Entry {
	return slices.DeleteFunc(slices.Clone(e.Members), func(member *Entry) bool { return member.Name != name })
}

// Parse returns an entry whose members are the declarations in text. Interfaces
// and modules that share a name are merged, as TypeScript merges them.
func Parse(text string) *Entry {
	root := &Entry{}
	(&scanner{rest: text}).members(root)
	return root
}

type scanner struct{ rest string }

// members reads declarations up to the brace that closes parent.
func (s *scanner) members(parent *Entry) {
	for {
		doc := s.comments()
		if s.rest == "" {
			return
		}
		if s.rest[0] == '}' {
			s.rest = s.rest[1:]
			return
		}
		entry := header(s.rest)
		hasBody := slices.Contains([]string{"interface", "class", "module", "namespace"}, entry.Kind)
		entry.Doc, entry.Signature = doc, s.signature(hasBody)
		if strings.HasPrefix(entry.Signature, "import ") {
			continue
		}
		earlier := parent.Find(entry.Name)
		if i := slices.IndexFunc(earlier, func(e *Entry) bool { return e.Kind == entry.Kind }); hasBody && i >= 0 {
			entry = earlier[i]
		} else {
			parent.Members = append(parent.Members, entry)
		}
		if hasBody {
			s.members(entry)
		}
	}
}

// comments skips space and comments, and returns the text of the last doc comment.
func (s *scanner) comments() (doc string) {
	for {
		s.rest = strings.TrimLeftFunc(s.rest, unicode.IsSpace)
		switch {
		case strings.HasPrefix(s.rest, "//"):
			_, s.rest, _ = strings.Cut(s.rest, "\n")
		case strings.HasPrefix(s.rest, "/*"):
			var comment string
			comment, s.rest, _ = strings.Cut(s.rest[2:], "*/")
			lines := strings.Split(comment, "\n")
			for i, line := range lines {
				lines[i] = strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(line), "*"), " ")
			}
			doc = strings.TrimSpace(strings.Join(lines, "\n"))
		default:
			return doc
		}
	}
}

// signature reads up to the semicolon that ends a declaration, or the brace that opens its body.
func (s *scanner) signature(hasBody bool) string {
	var out strings.Builder
	for depth := 0; s.rest != ""; {
		if strings.HasPrefix(s.rest, "/*") || strings.HasPrefix(s.rest, "//") {
			s.comments()
			continue
		}
		c := s.rest[0]
		s.rest = s.rest[1:]
		if depth == 0 && (c == ';' || c == '{' && hasBody) {
			break
		}
		if strings.IndexByte("({[", c) >= 0 {
			depth++
		} else if strings.IndexByte(")}]", c) >= 0 {
			depth--
		}
		out.WriteByte(c)
	}
	text := strings.Join(strings.Fields(out.String()), " ")
	text = strings.TrimPrefix(strings.TrimPrefix(text, "export "), "declare ")
	return strings.NewReplacer("( ", "(", ", )", ")").Replace(text)
}

// header finds the kind and the name with which a declaration starts.
func header(text string) *Entry {
	entry := &Entry{}
	for {
		word := leadingName(text)
		rest, spaced := strings.CutPrefix(text[len(word):], " ")
		switch {
		case spaced && word == "module":
			entry.Kind = word
			entry.Name, _, _ = strings.Cut(strings.TrimPrefix(rest, `"`), `"`)
			return entry
		case spaced && slices.Contains([]string{"interface", "class", "namespace", "type", "function", "const", "let", "var"}, word):
			entry.Kind = word
		case !spaced || !slices.Contains([]string{"declare", "export", "readonly", "static", "get", "set"}, word):
			entry.Name = word
			return entry
		}
		text = rest
	}
}

func leadingName(text string) string {
	if end := strings.IndexFunc(text, func(r rune) bool { return !inspect.IsNamePart(r) }); end >= 0 {
		return text[:end]
	}
	return text
}
