package fourier

// Place names the memory of an array.
type Place uint8

// The places. There are two scratch arrays, from FirstScratch on.
const (
	Input Place = iota
	Result
	FirstScratch
	Places = FirstScratch + 2
)

// inPlace reports whether each group writes only the bytes that it has read.
func (p *Pass) inPlace() bool {
	return p.Done*p.Size == p.Length && p.In.Extent == p.Out.Extent && p.In.Form == Complex && p.Out.Form == Complex
}

func (p *Pass) written() int { return p.Outer * p.Out.Extent * p.Inner }

// place chooses the memory between the passes, from the last one back, with as little scratch as that finds.
func (plan *Plan) place(overlap Overlap, realResult bool) {
	passes := plan.Passes
	last := &passes[len(passes)-1]
	room := last.written()
	if realResult && last.Out.Form == Real {
		room = 0 // it may not be aligned for complex numbers
	}
	spoilsInput := overlap == Partial || overlap == Identical && !passes[0].inPlace()
	last.Out.Place, plan.CopiesBack = Result, len(passes) == 1 && spoilsInput
	for i := len(passes) - 1; i > 0; i-- {
		pass, before := &passes[i], &passes[i-1]
		usable := func(place Place) bool {
			return (place != pass.Out.Place || pass.inPlace()) && (place != Result || before.written() <= room && (i > 1 || !spoilsInput))
		}
		place := Result
		for !usable(place) {
			place++
		}
		if pass.In.Place, before.Out.Place = place, place; place >= FirstScratch {
			plan.Scratch[place-FirstScratch] = max(plan.Scratch[place-FirstScratch], before.written())
		}
	}
}
