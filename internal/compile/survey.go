package compile

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"kiln/internal/clc"
	"kiln/internal/cltype"
	"kiln/internal/driver"
)

// maxSurveyed bounds the fields and array dimensions of a struct, counted at every depth.
const maxSurveyed = 4096

// survey describes a struct of OpenCL C. Only the names of its fields come from the source; the compiler gives the rest.
type survey struct {
	root      string
	questions []question
	parts     []*part
}

// part is the subject of one question.
type part struct {
	name    string
	outline clc.Outline
	// within holds a struct's fields, or an array's first element.
	within  []*part
	partial bool
	info    typeInfo
}

func (p *Program) surveyStruct(name string) (*driver.Type, error) {
	tokens, err := p.preprocessAsCompiler()
	if _, unread := errors.AsType[unreadError](err); unread {
		return nil, undescribable(name, err)
	} else if err != nil {
		return nil, err
	}
	known := p.types[name]
	outline := clc.OutlineOf(tokens, known.Spelling)
	if outline.Body == nil { // the spelling reaches into a typedef of an array or pointer
		outline = clc.OutlineOf(tokens, name)
		outline.Body = cmp.Or(outline.Body, outline.Target)
	}
	if outline.Body == nil {
		return nil, undescribable(name, errors.New("its definition was not found at file scope"))
	}
	s, whole := survey{root: known.Spelling}, &part{outline: clc.Outline{Body: outline.Body}, info: known}
	if err := s.addMembers(whole, outline.Body, ""); err != nil {
		return nil, undescribable(name, err)
	}
	infos, err := p.compiler.probe(p.unit, s.questions)
	if err != nil {
		return nil, err
	}
	if len(infos) != len(s.parts) {
		return nil, undescribable(name, errors.New("the compiler would not give the size of every field"))
	}
	for i, info := range infos {
		s.parts[i].info = info
	}
	whole.info.Offset = 0
	return whole.described(), nil
}

func (s *survey) addMembers(parent *part, body *clc.Body, prefix string) error {
	parent.partial = parent.partial || body.BitFields
	for _, member := range body.Members {
		var err error
		if member.Name == "" {
			err = s.addMembers(parent, member.Body, prefix)
		} else {
			err = s.add(parent, member.Name, member.Outline, prefix+member.Name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *survey) add(parent *part, name string, outline clc.Outline, path string) error {
	if len(s.parts) == maxSurveyed || strings.Count(path, ".")+strings.Count(path, "[") >= cltype.MaxDepth {
		return fmt.Errorf("it is past the limits of %d fields in all, nested %d deep", maxSurveyed, cltype.MaxDepth)
	}
	added := &part{name: name, outline: outline}
	parent.within, s.parts, s.questions = append(parent.within, added), append(s.parts, added), append(s.questions, question{s.root, path})
	switch {
	case outline.Dimensions > 0:
		outline.Dimensions--
		return s.add(added, "", outline, path+"[0]")
	case outline.Body != nil:
		return s.addMembers(added, outline.Body, path+".")
	}
	return nil
}

func (p *part) described() *driver.Type {
	t := &driver.Type{Size: p.info.Size, Align: p.info.Align, Builtin: p.info.Builtin, IsStruct: p.info.IsStruct, Partial: p.partial}
	switch named := clc.Builtin(p.outline.Word); {
	case p.outline.Dimensions > 0:
		t.Elem = p.within[0].described()
		t.Len = t.Size / max(1, t.Elem.Size)
	case t.IsStruct:
		for _, field := range p.within {
			t.Fields = append(t.Fields, driver.Field{Name: field.name, Offset: field.info.Offset - p.info.Offset, Type: field.described()})
		}
	case t.Builtin != "":
	case p.outline.Pointer:
		t.Builtin = clc.IntegerOf(min(t.Size, 8), false).String()
	case named != nil && named.Size() == t.Size: // bool and the atomic types
		t.Builtin = named.String()
	}
	return t
}
