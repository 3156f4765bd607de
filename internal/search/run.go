package search

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"kiln/internal/check"
	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/spell"
	"kiln/internal/tune"
	"kiln/lws"
)

// run launches a candidate once on its original input, and looks at what it wrote.
func (w *worker) run(built *compute.Program, kernel *compute.Kernel, r request) reply {
	w.announce(preparing, patience)
	call := kernel.NewCall()
	defer call.Done()
	answer := reply{Kernel: kernel.Name, Tuned: r.Tuned}
	if err := w.bind(built, call, r.Launch); err != nil {
		return w.failure(LaunchFailed, err)
	}
	limit := r.Limit
	if w.device.Info().CompilesEachLocalSize {
		limit += max(time.Second, 3*r.Program.BuildTime)
	}
	if r.TuneFor > 0 {
		tuned, err := w.tune(call, r.TuneFor, limit)
		if err != nil {
			return w.failure(LaunchFailed, err)
		}
		answer.Tuned = tuned
	}
	Pin(call, answer.Tuned)
	choice, err := call.Choose()
	if err != nil {
		return w.failure(LaunchFailed, err)
	}
	answer.Local = call.Range.Locals(choice)

	w.announce(running, limit)
	elapsed, err := w.device.Time(call.Launch)
	if err != nil {
		w.stage.trim(0) // a part of it may have run
		return w.failure(LaunchFailed, err)
	}
	w.announce(running, patience) // a fault may show only now
	answer.Time = max(elapsed, time.Nanosecond)
	if r.Judge {
		delete(w.changes, r.Candidate)
	}
	seen, err := w.stage.inspect(kernel, w.changes[r.Candidate])
	if err != nil {
		return w.failure(LaunchFailed, err)
	}
	w.changes[r.Candidate], answer.Outputs, answer.Findings = seen.changed, seen.outputs, w.findings()
	if answer.Problem = seen.damage; answer.Problem == "" {
		answer.Problem = check.BadWrite(answer.Findings)
	}
	if answer.Problem != "" {
		answer.Status, answer.Lasting = OutOfBounds, true
	}
	return answer
}

// tune returns the fastest local size, or zero if the launch cannot be tuned.
func (w *worker) tune(call *compute.Call, allowed, limit time.Duration) ([3]int, error) {
	const mostRunsUnheard = 64
	alive := func(int, int) { w.announce(running, mostRunsUnheard*limit) }
	w.announce(running, 2*limit)
	result, err := tune.Launch(call, tune.Options{Deadline: time.Now().Add(allowed), Progress: alive, Warn: func(error) {}})
	if err != nil || result.Time == 0 {
		return [3]int{}, err
	}
	return result.Choice.Local, nil
}

// Pin makes launches like call use a size that was tuned in another process or run. Zero is no size.
func Pin(call *compute.Call, local [3]int) {
	store, key := call.Kernel.Device().Session.Tuned, call.TuningKey()
	if known, _ := store.Lookup(key); local != [3]int{} && known != local {
		// Even if it cannot be saved, it holds in this process.
		_ = store.Put(lws.Entry{Key: key, Local: local, Speedup: 1, Date: time.Now().Truncate(time.Second)})
	}
}

// findings returns what a checking driver has logged since the last call.
func (w *worker) findings() string {
	if !w.device.Info().ChecksBounds {
		return ""
	}
	log, _ := os.ReadFile(w.Log) // there may be none yet
	fresh := log[min(w.logged, len(log)):]
	w.logged = len(log)
	return string(fresh)
}

// bind gives a call its range and arguments, on memory that holds the original input.
func (w *worker) bind(built *compute.Program, call *compute.Call, l *launch) error {
	kernel := call.Kernel
	if len(l.Args) != len(kernel.Params) {
		return kernel.ArgumentCountError(len(l.Args))
	}
	if err := w.stage.set(l); err != nil {
		return err
	}
	call.Range = l.Range
	for i, arg := range l.Args {
		err := w.setArgument(call, i, arg)
		if errors.Is(err, compute.ErrWrongKind) {
			err = fmt.Errorf("it takes %s, not %s", kernel.Wants(i), arg.describe())
		}
		if err != nil {
			return kernel.ArgumentError(i, err)
		}
	}
	for name, v := range l.Variables {
		if err := w.arena.use(v.Data, func(data []byte) error { return SetVariable(built, name, Data{v.Type.Type, data}) }); err != nil {
			return err
		}
	}
	return nil
}

// SetVariable writes data to the start of a program's variable. Numbers are converted to its type.
func SetVariable(built *compute.Program, name string, data Data) error {
	target, err := built.Variable(name)
	if target == nil {
		return cmp.Or(err, spell.Unknown("variable", name, built.VariableNames()))
	}
	defer target.Release()
	switch from, to := data.Type, target.Type; {
	case from.Scalar != cltype.None && to.Scalar != cltype.None && from.Scalar != to.Scalar:
		data.Bytes, err = cltype.Convert(to.Scalar, from.Scalar, data.Bytes)
	case !from.Suits(to):
		err = fmt.Errorf("it holds %s, not %s", to.Name, from.Name)
	}
	if err == nil {
		err = target.Write(data.Bytes, 0)
	}
	if err != nil {
		return fmt.Errorf("variable %s: %w", name, err)
	}
	return nil
}

func (w *worker) setArgument(call *compute.Call, index int, arg argument) (err error) {
	var value any
	switch arg.Kind {
	case nullArgument:
	case valueArgument:
		return setValue(call, index, arg.Value)
	case bufferArgument:
		value, err = w.stage.view(arg)
	case imageArgument:
		value = w.stage.current[arg.Memory].image
	case samplerArgument:
		value, err = w.device.Sampler(arg.Sampler)
	case localArgument:
		value = compute.Local{Type: arg.Type.Type, Length: arg.Size}
	case structArgument:
		value = compute.Struct{Type: arg.Type.Type, Bytes: arg.Bytes}
	}
	if err != nil {
		return err
	}
	return call.Set(index, value)
}

func (a argument) describe() string {
	return [...]string{
		nullArgument: "null", valueArgument: a.Value.Kind, bufferArgument: "a buffer", imageArgument: "an image",
		samplerArgument: "a sampler", localArgument: "local memory", structArgument: "a struct",
	}[a.Kind]
}

func setValue(call *compute.Call, index int, value Value) error {
	elem, into := call.Kernel.Params[index].Elem, call.Value(index)
	if elem == nil || into == nil || len(value.Numbers) != elem.Lanes || value.IsList != (elem.Lanes > 1) {
		return compute.ErrWrongKind
	}
	for lane, number := range value.Numbers {
		if err := number.put(into[lane*elem.Scalar.Size():], elem); err != nil {
			return err
		}
	}
	return nil
}

func (n Number) put(into []byte, elem *cltype.Type) error {
	if elem == cltype.Bool {
		isNumber := n.Scalar == cltype.Double && (n.Bits == 0 || math.Float64frombits(n.Bits) == 1)
		if into[0] = byte(min(n.Bits, 1)); n.Scalar == cltype.None || isNumber {
			return nil
		}
		return compute.ErrWrongKind
	}
	switch n.Scalar { //nolint:exhaustive // a Number has no other
	case cltype.Double:
		return elem.Scalar.PutFloat(into, math.Float64frombits(n.Bits))
	case cltype.Long:
		return elem.Scalar.PutInt(into, int64(n.Bits))
	case cltype.ULong:
		return elem.Scalar.PutUint(into, n.Bits)
	}
	return compute.ErrWrongKind
}
