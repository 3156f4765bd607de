package compute

import (
	"errors"
	"fmt"
	"slices"

	"kiln/internal/cltype"
	"kiln/internal/driver"
	"kiln/lws"
)

// Call is a kernel with a range and arguments. Every argument is set before it is launched.
type Call struct {
	Kernel *Kernel
	Range  Range

	args   []driver.Arg
	bound  []binding
	frozen *Op
	op     Op // reused by each launch
}

// binding is what Kiln knows of an argument beyond what the driver needs.
type binding struct {
	block *storage
	// lease keeps a temporary buffer from being collected before the launch. A clone has none.
	lease         *Lease
	elem          *cltype.Type
	localElements int
}

// NewCall returns a call with no arguments set. Done recycles it.
func (k *Kernel) NewCall() *Call {
	if c := k.spare; c != nil {
		k.spare = nil
		return c
	}
	c := &Call{Kernel: k, args: make([]driver.Arg, len(k.Params)), bound: make([]binding, len(k.Params))}
	for i, p := range k.Params {
		if p.Class == driver.ByValue {
			c.args[i].Value = make([]byte, p.Size)
		}
	}
	return c
}

// Done ends the use of a call.
func (c *Call) Done() {
	clear(c.bound)
	c.Kernel.spare = c
}

// Clone returns an independent call. It does not keep its buffers alive; an op made from it does.
func (c *Call) Clone() *Call {
	clone := &Call{Kernel: c.Kernel, Range: c.Range, args: driver.CloneArgs(c.args), bound: slices.Clone(c.bound)}
	for i := range clone.bound {
		clone.bound[i].lease = nil
	}
	return clone
}

// Launch runs the call, or records it.
func (c *Call) Launch() error {
	d := c.Kernel.device
	scratch, err := c.encode()
	if err == nil {
		err = d.issue(&c.op)
	}
	for _, b := range scratch {
		b.Release()
	}
	return err
}

// Encode returns the op that Launch would issue, with a reference.
func (c *Call) Encode() (*Op, error) {
	ops, err := c.Kernel.device.Capture(c.Launch)
	if err != nil {
		return nil, err
	}
	return ops[0], nil
}

// EncodeWith is Encode with a local size that lws has found valid for the call.
func (c *Call) EncodeWith(choice lws.Choice) (*Op, error) {
	if err := checkGroupCount(choice.Parts); err != nil {
		return nil, err
	}
	trial := c.Clone()
	trial.KeepLocalSize(&Op{Call: c, Choice: choice})
	return trial.Encode()
}

// encode validates the call and fills c.op. It returns the scratch buffers that the op uses.
func (c *Call) encode() ([]*Buffer, error) {
	k, op := c.Kernel, &c.op
	if k.program.code.refs == 0 {
		return nil, fmt.Errorf("%s: its program has been released", k.Name)
	}
	op.holds = append(op.holds[:0], k.program.code)
	for i := range c.bound {
		if arg := &c.bound[i]; arg.block != nil {
			// Script code may have run since the argument was set.
			if arg.block.refs == 0 || arg.lease != nil && arg.lease.Released() {
				return nil, k.ArgumentError(i, errReleased)
			}
			op.holds = append(op.holds, &arg.block.resource)
		}
	}
	choice, err := c.Choose()
	if err != nil {
		return nil, err
	}
	op.Kind, op.Call, op.Choice = "launch", c, *choice
	op.kernels, op.Commands = append(op.kernels[:0], k), op.Commands[:0]
	if len(choice.Parts) > 0 && c.misaligned() {
		return c.encodeStaged()
	}
	c.appendLaunches(c.args)
	return nil, nil
}

func (c *Call) appendLaunches(args []driver.Arg) {
	for i := range c.op.Choice.Parts {
		c.op.Commands = append(c.op.Commands, driver.Command{})
		c.setLaunch(&c.op.Commands[len(c.op.Commands)-1], &c.op.Choice.Parts[i], args)
	}
}

func (c *Call) setLaunch(launch *driver.Command, part *lws.Part, args []driver.Arg) {
	launch.Kind, launch.Kernel, launch.Args = driver.Launch, c.Kernel.driver, args
	launch.Dims, launch.Global, launch.Local, launch.Offset = c.Range.Dims, part.Global, part.Local, part.Offset
}

// Run launches the kernel from Go. An argument is a *Buffer, *Image, *Sampler,
// Local, int, uint64, float64, or the []byte of a value.
func (k *Kernel) Run(r Range, args ...any) error {
	if len(args) != len(k.Params) {
		return k.ArgumentCountError(len(args))
	}
	c := k.NewCall()
	defer c.Done()
	c.Range = r
	for i, arg := range args {
		if err := c.Set(i, arg); err != nil {
			return k.ArgumentError(i, err)
		}
	}
	return c.Launch()
}

// ErrWrongKind means that a value is not what the parameter's Wants describes.
var ErrWrongKind = errors.New("wrong kind of argument")
