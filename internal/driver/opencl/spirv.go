package opencl

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"kiln/internal/driver"
)

// Drivers describe parameters only for programs built from text, so a SPIR-V module is read here.

const (
	spirvMagic       = 0x07230203
	spirvHeaderWords = 5

	opName              = 5
	opString            = 7
	opEntryPoint        = 15
	opTypeVoid          = 19
	opTypeInt           = 21
	opTypeFloat         = 22
	opTypeVector        = 23
	opTypeImage         = 25
	opTypeSampler       = 26
	opTypeStruct        = 30
	opTypePointer       = 32
	opFunction          = 54
	opFunctionParameter = 55

	storageUniformConstant = 0
	storageWorkgroup       = 4
	storageCrossWorkgroup  = 5
	storageFunction        = 7
)

var errNotSPIRV = errors.New("not a whole little-endian SPIR-V module")

// spirvModule is what a module says about its kernels. Keys are result ids.
type spirvModule struct {
	names    map[uint32]string
	types    map[uint32]driver.Param
	kernels  map[uint32]string
	spelt    map[string][]string // parameter types as in the source, by kernel, if the compiler kept them
	function uint32
	params   map[string][]driver.Param
}

// spirvParams returns each kernel's parameters by its name.
func spirvParams(module []byte) (map[string][]driver.Param, error) {
	if len(module) < 4*spirvHeaderWords || len(module)%4 != 0 || binary.LittleEndian.Uint32(module) != spirvMagic {
		return nil, errNotSPIRV
	}
	m := spirvModule{
		names: map[uint32]string{}, types: map[uint32]driver.Param{}, kernels: map[uint32]string{},
		spelt: map[string][]string{}, params: map[string][]driver.Param{},
	}
	for rest := module[4*spirvHeaderWords:]; len(rest) > 0; {
		opcode, length := binary.LittleEndian.Uint16(rest), 4*int(binary.LittleEndian.Uint16(rest[2:]))
		if length == 0 || length > len(rest) {
			return nil, errNotSPIRV
		}
		m.read(opcode, rest[4:length])
		rest = rest[length:]
	}
	return m.params, nil
}

// operands are the words of an instruction after its opcode. Missing ones read as zero.
type operands []byte

func (o operands) word(index int) uint32 {
	if 4*index >= len(o) {
		return 0
	}
	return binary.LittleEndian.Uint32(o[4*index:])
}

func (o operands) text(index int) string {
	text, _, _ := bytes.Cut(o[min(4*index, len(o)):], []byte{0})
	return string(text)
}

func (m *spirvModule) read(opcode uint16, o operands) {
	switch opcode {
	case opName:
		m.names[o.word(0)] = o.text(1)
	case opString:
		if note, found := strings.CutPrefix(o.text(1), "kernel_arg_type."); found {
			kernel, types, _ := strings.Cut(note, ".")
			m.spelt[kernel] = strings.Split(types, ",")
		}
	case opEntryPoint:
		m.kernels[o.word(1)] = o.text(2)
	case opFunction:
		m.function = o.word(1)
	case opFunctionParameter:
		if kernel, isKernel := m.kernels[m.function]; isKernel {
			index, param := len(m.params[kernel]), m.types[o.word(0)]
			param.Name = cmp.Or(m.names[o.word(1)], fmt.Sprint("arg", index))
			if index < len(m.spelt[kernel]) {
				param.Type = cmp.Or(m.spelt[kernel][index], param.Type)
			}
			m.params[kernel] = append(m.params[kernel], param)
		}
	default:
		// No real type has a longer name, and nested pointers must not grow one without end.
		if param := m.readType(opcode, o); param.Type != "" && len(param.Type) < 1024 {
			m.types[o.word(0)] = param
		}
	}
}

// readType describes a parameter of the type that an instruction declares. Integers have no sign in SPIR-V.
func (m *spirvModule) readType(opcode uint16, o operands) (param driver.Param) {
	switch opcode {
	case opTypeVoid:
		param.Type = "void"
	case opTypeInt:
		param.Type = map[uint32]string{8: "char", 16: "short", 32: "int", 64: "long"}[o.word(1)]
	case opTypeFloat:
		param.Type = map[uint32]string{16: "half", 32: "float", 64: "double"}[o.word(1)]
	case opTypeVector:
		param.Type = fmt.Sprint(m.types[o.word(1)].Type, o.word(2))
	case opTypeStruct:
		param.Type = "struct " + cmp.Or(strings.TrimPrefix(m.names[o.word(0)], "struct."), "unnamed")
	case opTypeSampler:
		param.Type, param.Class = "sampler_t", driver.SamplerParam
	case opTypeImage:
		const dimBuffer = 5
		dimensions, arrayed, access := o.word(2)+1, o.word(4), o.word(8)
		param.Type = fmt.Sprintf("image%dd_t", dimensions)
		if o.word(2) == dimBuffer {
			param.Type = "image1d_buffer_t"
		} else if arrayed != 0 {
			param.Type = fmt.Sprintf("image%dd_array_t", dimensions)
		}
		param.Class, param.ReadOnly = driver.ImageParam, access == 0
	case opTypePointer:
		target := cmp.Or(m.types[o.word(2)].Type, "void")
		param.Type = target + "*"
		switch o.word(1) {
		case storageCrossWorkgroup:
			param.Class = driver.GlobalPointer
		case storageUniformConstant:
			param.Class, param.Const, param.ReadOnly = driver.ConstantPointer, true, true
		case storageWorkgroup:
			param.Class = driver.LocalPointer
		case storageFunction: // how a struct is passed by value
			param.Type = target
		}
	}
	return param
}
