package plan

import (
	"testing"

	"kiln/internal/driver"
)

type named struct {
	driver.Memory
	name string
}

func TestNestedLoopsOfSwapsStaySmall(t *testing.T) {
	const depth = 24
	swap := &Node{Swaps: &[2]driver.Memory{named{name: "a"}, named{name: "b"}}}
	var commands []*Node
	for level := range depth {
		commands = append(commands, &Node{Control: &Control{Most: 1000, Body: 2*(depth-level) - 1}}, swap)
	}
	steps := 0
	driver.Step{Loop: NewFlow(commands).Root}.Any(func(driver.Step) bool { steps++; return false })
	if steps > 2*mostStagedTasks {
		t.Fatalf("%d commands became %d steps", len(commands), steps)
	}
}
