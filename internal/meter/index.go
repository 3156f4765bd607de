package meter

import (
	"slices"

	"kiln/internal/driver"
)

// indexValue is what a loop's index held when work was issued. The loop has gone on by the time that work runs.
type indexValue struct {
	index *driver.Index
	value int32
}

func appendIndices(indices []*driver.Index, task *driver.Task) []*driver.Index {
	for i := range task.Args {
		if index := task.Args[i].Index; index != nil && !slices.Contains(indices, index) {
			indices = append(indices, index)
		}
	}
	return indices
}

func valuesOf(indices []*driver.Index) (values []indexValue) {
	for _, index := range indices {
		values = append(values, indexValue{index, index.Value})
	}
	return values
}

// swapIndices gives the loops' indices the step's values. A second call undoes that.
func (s *step) swapIndices() {
	for i := range s.indices {
		held := &s.indices[i]
		held.value, held.index.Value = held.index.Value, held.value
	}
}
