package reference

import (
	"slices"
	"strings"
)

// OptionKeys lists the keys of an object that stands as an argument of a function. That is
// known by its name, and by whether it is a member of something; with no name it is a kernel.
func (e *Entry) OptionKeys(name string, isMember bool, argument int) (keys []string) {
	scope := &Entry{Members: e.visible()}
	var functions []*Entry
	for _, entry := range scope.Members {
		switch {
		case name == "" && entry.Name == "Kernel", name != "" && isMember:
			functions = append(functions, entry.Find(name)...)
		case entry.Name == name && entry.IsValue():
			functions = append(append(functions, entry), e.expand(entry).Find("")...)
		}
	}
	for _, function := range functions {
		if params := parameters(function.Signature); argument < len(params) {
			_, declared, _ := strings.Cut(params[argument], ": ")
			keys = append(keys, scope.keysOf(declared, 0)...)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// split cuts a type or a list at the marks that are outside all brackets. It stops at a bracket that closes none.
func split(text, marks string) (parts []string) {
	depth, start := 0, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case depth == 0 && strings.IndexByte(marks, c) >= 0:
			parts, start = append(parts, strings.TrimSpace(text[start:i])), i+1
		case strings.IndexByte("({[<", c) >= 0:
			depth++
		case strings.IndexByte(")}]", c) >= 0 || c == '>' && (i == 0 || text[i-1] != '='):
			if depth--; depth < 0 {
				text = text[:i]
			}
		}
	}
	return append(parts, strings.TrimSpace(text[start:]))
}

func parameters(signature string) []string {
	head := split(signature, "(")[0]
	if at := strings.Index(signature, head+"("); at >= 0 {
		return split(signature[at+len(head)+1:], ",")
	}
	return nil
}

// keysOf returns the members of the plain objects among a type's alternatives.
func (e *Entry) keysOf(declared string, depth int) (keys []string) {
	const deepest = 8
	for _, part := range split(declared, "|&,") {
		found := e.Find(leadingName(part))
		switch {
		case depth > deepest:
		case strings.HasPrefix(part, "("), strings.HasPrefix(part, "Partial<"):
			keys = append(keys, e.keysOf(part[strings.IndexAny(part, "(<")+1:], depth+1)...)
		case strings.HasPrefix(part, "{"):
			found = Parse("interface Options " + strings.TrimSuffix(part, "}") + ";}").Members
			fallthrough
		default:
			for _, entry := range found {
				keys = append(keys, e.keysOfEntry(entry, depth)...)
			}
		}
	}
	return keys
}

func (e *Entry) keysOfEntry(entry *Entry, depth int) (keys []string) {
	if entry.Kind == "type" {
		return e.keysOf(strings.Join(split(entry.Signature, "=")[1:], "="), depth+1)
	}
	// What Kiln makes, such as a buffer, has members that cannot be set.
	if entry.Kind != "interface" || slices.ContainsFunc(entry.Members, func(member *Entry) bool { return strings.HasPrefix(member.Signature, "readonly ") }) {
		return nil
	}
	for _, member := range entry.Members {
		if member.Name != "" {
			keys = append(keys, member.Name)
		}
	}
	if at := strings.LastIndex(entry.Signature, " extends "); at >= 0 {
		keys = append(keys, e.keysOf(entry.Signature[at+len(" extends "):], depth+1)...)
	}
	return keys
}
