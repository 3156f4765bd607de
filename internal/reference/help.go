package reference

import (
	"slices"
	"strings"

	"kiln/internal/spell"
)

// Help explains a name such as "gpu", "gpu.record", "Buffer.read", "kiln/io" or "saveNpy".
func (e *Entry) Help(name string) (string, error) {
	parts := strings.Split(strings.TrimSuffix(name, "()"), ".")
	found := e.anywhere(parts[0])
	if len(found) == 0 {
		return "", spell.Unknown("name", parts[0], e.Topics(nil))
	}
	for i, part := range parts[1:] {
		if found = e.expand(found[0]).Find(part); len(found) == 0 {
			return "", spell.Unknown("member", part, e.Topics(parts[:i+1]))
		}
	}
	var sections []string
	for _, entry := range found {
		sections = append(sections, e.explain(entry))
	}
	return strings.Join(sections, "\n\n"), nil
}

// Topics lists what Help knows under a dotted path, or at the top if that is empty.
func (e *Entry) Topics(path []string) []string {
	entries := e.visible()
	if len(path) > 0 {
		entries = e.anywhere(path[0])
		for _, part := range path[1:] {
			if len(entries) > 0 {
				entries = e.expand(entries[0]).Find(part)
			}
		}
		if len(entries) > 0 {
			entries = e.expand(entries[0]).Members
		}
	}
	var names []string
	for _, entry := range entries {
		if entry.Name != "" {
			names = append(names, entry.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// visible returns the global declarations and those of the modules.
func (e *Entry) visible() []*Entry {
	entries := slices.Clone(e.Members)
	for _, member := range e.Members {
		if member.Kind == "module" && !strings.Contains(member.Name, ":") {
			entries = append(entries, member.Members...)
		}
	}
	return entries
}

// anywhere looks among the visible declarations, and failing that among their members.
func (e *Entry) anywhere(name string) []*Entry {
	scope := &Entry{Members: e.visible()}
	if found := scope.Find(name); len(found) > 0 {
		return found
	}
	// Values print as Buffer and Image, names that the declarations leave to Node and browsers.
	found := scope.Find("Device" + name)
	for _, owner := range scope.Members {
		for _, member := range owner.Find(name) {
			qualified := *member
			qualified.Signature = owner.Name + "." + strings.TrimPrefix(member.Signature, "readonly ")
			found = append(found, &qualified)
		}
	}
	return found
}

// expand returns the declaration that holds an entry's members: its own or its type's.
func (e *Entry) expand(entry *Entry) *Entry {
	if name := entry.TypeName(); len(entry.Members) == 0 && name != "" {
		if types := (&Entry{Members: e.visible()}).Find(name); len(types) > 0 {
			return types[0]
		}
	}
	return entry
}

func (e *Entry) explain(entry *Entry) string {
	holder := e.expand(entry)
	lines := []string{entry.Signature}
	doc := entry.Doc
	if doc == "" {
		doc = holder.Doc
	}
	if doc != "" {
		lines = append(lines, "  "+strings.ReplaceAll(doc, "\n", "\n  "))
	}
	if len(holder.Members) > 0 {
		lines = append(lines, "")
	}
	for _, member := range holder.Members {
		lines = append(lines, "  "+member.Signature)
		if summary := firstSentence(member.Doc); summary != "" {
			lines = append(lines, "      "+summary)
		}
	}
	return strings.Join(lines, "\n")
}

func firstSentence(doc string) string {
	doc = strings.Join(strings.Fields(doc), " ")
	if end := strings.Index(doc, ". "); end >= 0 {
		return doc[:end+1]
	}
	return doc
}
