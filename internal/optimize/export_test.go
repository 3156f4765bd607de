package optimize

import "time"

// SkipTrials has pick choose among a variant's shapes, so that no trial can hide a wrong one.
func (o *Optimizer) SkipTrials(pick func(shapes int) int) { o.pick = pick }

// SetHotAfter sets how long work must have run to get a variant.
func (o *Optimizer) SetHotAfter(heat time.Duration) { o.hotAfter = heat }

// NeverYield keeps a loaded machine from starving builds.
func (o *Optimizer) NeverYield() { o.yields = false }
