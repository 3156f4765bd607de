package optimize

// SkipTrials has pick choose among a variant's shapes, so that no trial can hide a wrong one.
func (o *Optimizer) SkipTrials(pick func(shapes int) int) { o.pick = pick }
