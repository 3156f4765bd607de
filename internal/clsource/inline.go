package clsource

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"kiln/internal/files"
)

// placement says where the lines of inline source stand in the script that holds them.
type placement struct {
	script []string // the script's lines
	spots  []spot   // one for each line of the source
	// first is the script's line for the source's first if the others follow it one for one, else 0.
	first int
}

// spot is a line of the script, counted from 1, and the byte at which the source's line starts in it.
// The zero spot is a line that was not found. One that the script spells with escapes or ${} is not verbatim.
type spot struct {
	line, offset int
	verbatim     bool
}

const (
	// maxAnchors bounds the source lines, and the script lines for each, that are tried as a starting point.
	maxAnchors = 16
	// minAnchorLength keeps lines such as "}" from placing anything.
	minAnchorLength = 8
)

func (u *Unit) inlineName() string {
	if u.request.Script == "" {
		return "<source>"
	}
	return fmt.Sprintf("<source from %s line %d>", filepath.Base(u.request.Script), u.request.Line)
}

// origin returns the name and first line number under which the compiler sees a file.
func (u *Unit) origin(f *file) (name string, line int) {
	if f == u.main && u.placement().first > 0 {
		return u.request.Script, u.placement().first
	}
	return f.name, 1
}

func (u *Unit) place() placement {
	if u.request.Path != "" || u.request.Script == "" || u.request.ReadFile == nil {
		return placement{}
	}
	data, err := u.request.ReadFile(u.request.Script)
	if err != nil {
		return placement{}
	}
	script, err := files.Text(data)
	if err != nil {
		return placement{}
	}
	p := placement{script: strings.Split(lineEnds.Replace(script), "\n")}
	source := strings.Split(strings.TrimSuffix(u.main.text, "\n"), "\n")
	p.spots = make([]spot, len(source))
	if first, ok := p.align(source, u.request.Line-1); ok {
		p.first = first + 1
		for i, text := range source {
			p.spots[i] = p.spotAt(first+i, text)
		}
		return p
	}
	p.placeUniqueLines(source)
	return p
}

// align finds the script line, nearest to call, from which the script spells the whole source line by line.
func (p *placement) align(source []string, call int) (first int, ok bool) {
	var starts []int
	anchors := 0
	for i, text := range source {
		if len(strings.TrimSpace(text)) < minAnchorLength {
			continue
		}
		if anchors++; anchors > maxAnchors || len(starts) > 0 {
			break
		}
		for line := i; line+len(source)-i <= len(p.script); line++ {
			if strings.Contains(p.script[line], text) {
				starts = append(starts, line-i)
			}
		}
	}
	starts = append(starts, call)
	distance := func(start int) int { return max(start-call, call-start) }
	slices.SortStableFunc(starts, func(a, b int) int { return distance(a) - distance(b) })
	for _, start := range starts[:min(len(starts), maxAnchors)] {
		if p.spells(start, source) {
			return start, true
		}
	}
	return 0, false
}

func (p *placement) spells(start int, source []string) bool {
	if start < 0 || start+len(source) > len(p.script) {
		return false
	}
	for i, text := range source {
		if p.spotAt(start+i, text).line == 0 {
			return false
		}
	}
	return true
}

// spotAt accepts a script line that holds text, or that agrees with it up to a substitution or an escape.
func (p *placement) spotAt(index int, text string) spot {
	line := p.script[index]
	if offset := strings.Index(line, text); offset >= 0 {
		return spot{line: index + 1, offset: offset, verbatim: true}
	}
	if end := strings.IndexAny(line, `$\`); end >= 0 {
		opening := strings.LastIndexByte(line[:end], '`')
		if fixed := line[opening+1 : end]; strings.TrimSpace(fixed) != "" && strings.HasPrefix(text, fixed) ||
			opening < 0 && strings.HasPrefix(text, fixed) {
			return spot{line: index + 1}
		}
	}
	return spot{}
}

// placeUniqueLines serves source put together from pieces: it places each line that the script has exactly once.
func (p *placement) placeUniqueLines(source []string) {
	const repeated = -1
	lines := map[string]int{}
	for i, line := range p.script {
		for piece := range strings.SplitSeq(line, "`") {
			if _, seen := lines[piece]; seen {
				lines[piece] = repeated
			} else {
				lines[piece] = i
			}
		}
	}
	for i, text := range source {
		if index, found := lines[text]; found && index != repeated && len(strings.TrimSpace(text)) >= minAnchorLength {
			p.spots[i] = p.spotAt(index, text)
		}
	}
}
