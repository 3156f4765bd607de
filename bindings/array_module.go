package bindings

import (
	"cmp"

	"github.com/dop251/goja"

	"kiln/internal/array"
	"kiln/internal/compute"
	"kiln/internal/formula"
)

// arrayModule is kiln/array.
type arrayModule struct {
	*deviceAPI
	libraries map[*compute.Device]*array.Library
	// spare saves a call of expr from allocating. A call takes it, as reading a forged template can make another.
	spare *template
}

type template struct {
	parts    []string
	operands []array.Operand
}

func (a *arrayModule) exports() *goja.Object {
	a.libraries = map[*compute.Device]*array.Library{}
	all := functions{
		"dot": a.dot, "reduce": a.reduce, "scan": a.scan, "sort": a.sort, "argsort": a.argsort, "histogram": a.histogram,
		"transpose": a.transpose, "matmul": a.matmul, "arange": a.arange, "random": a.random,
		"take": a.take, "put": a.put, "scatterAdd": a.scatterAdd, "filter": a.filter, "nonzero": a.nonzero,
		"concat": a.concat, "stack": a.stack, "linspace": a.linspace, "contiguous": a.contiguous,
	}
	for _, kind := range []array.Reduction{array.Sum, array.Mean, array.Variance, array.Std, array.Min, array.Max, array.Argmin, array.Argmax} {
		all[string(kind)] = func(c call) goja.Value { return a.builtinReduction(kind, c) }
	}
	module := a.define(a.rt.NewObject(), all)
	expr := a.function("expr", func(c call) goja.Value { return a.wrapBuffer(c.made(a.evaluate(c, nil))) })
	a.throw(module.Set("expr", a.define(expr, functions{"into": a.into})))
	return module
}

func (a *arrayModule) on(d *compute.Device) *array.Library {
	if a.libraries[d] == nil {
		a.libraries[d] = array.New(d)
	}
	return a.libraries[d]
}

func (a *arrayModule) into(c call) goja.Value {
	target := c.Argument(0)
	if list, _ := asList(target); list != nil && list.Get("raw") != nil {
		c.fail("it takes the buffer first, as in expr.into(out)`2 * ${x}`")
	}
	c.atMost(1, "out")
	out, w := c.buffer("out", target), plainWrapper(target)
	if w.into == nil {
		w.into = a.rt.ToValue(func(js goja.FunctionCall) goja.Value {
			c := call{js, a.engine, "expr"}
			_, err := a.evaluate(c, out)
			c.check(err)
			return target
		})
	}
	return w.into
}

// evaluate serves a tagged template.
func (a *arrayModule) evaluate(c call, out *compute.Buffer) (*compute.Buffer, error) {
	texts, count := asList(c.Argument(0))
	if texts == nil || count != len(c.Arguments) {
		c.fail("it is a template tag, written without parentheses: expr`2 * ${x} + ${y}`")
	}
	t := a.spare
	if a.spare = nil; t == nil {
		t = &template{}
	}
	defer func() {
		clear(t.operands)
		a.spare = t
	}()
	t.parts, t.operands = t.parts[:0], t.operands[:0]
	for i := range count {
		t.parts = append(t.parts, c.text("the template's text", itemOf(texts, i)))
	}
	first := out
	for i, value := range c.Arguments[1:] {
		var operand array.Operand
		var ok bool
		if operand.Buffer, ok = as[*compute.Buffer](value); !ok {
			operand.Number, ok = exactNumber(value)
		}
		if !ok {
			c.fail("value %d must be a buffer or a number, not %s%s", i+1, c.engine.kindOf(value), operandAdvice(value))
		}
		t.operands, first = append(t.operands, operand), cmp.Or(first, operand.Buffer)
	}
	if first == nil {
		return nil, array.ErrNoBuffer
	}
	return a.on(first.Device()).Expr(out, t.parts, t.operands)
}

func operandAdvice(v goja.Value) string {
	if list, length := asList(v); length == 2 {
		return "; gpu.from() makes a buffer of it, and complex(${re}, ${im}) a complex number"
	} else if list != nil {
		return "; gpu.from() makes a buffer of it"
	}
	if goja.IsBigInt(v) {
		return ", which is past 64 bits"
	}
	if goja.IsString(v) {
		return "; text is never pasted into a kernel, so write it in the template itself"
	}
	return ""
}

// exactNumber reads a number, or a BigInt of up to 64 bits.
func exactNumber(v goja.Value) (formula.Number, bool) {
	if goja.IsNumber(v) {
		return formula.Number{Value: v.ToFloat()}, true
	}
	if !goja.IsBigInt(v) {
		return formula.Number{}, false
	}
	switch big := bigIntOf(v); {
	case big.IsUint64():
		return formula.Whole(false, big.Uint64()), true
	case big.IsInt64():
		return formula.Whole(true, -uint64(big.Int64())), true
	}
	return formula.Number{}, false
}
