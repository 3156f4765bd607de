// Package clc parses the OpenCL C that kernels commonly use. It reads programs that a compiler
// has accepted, so it checks little, and it leaves out any declaration that it does not understand.
package clc

import "kiln/internal/clsource"

// File is a parsed program.
type File struct {
	Tokens []clsource.Token
	// Names holds, for each token that declares or uses one of the program's names, what it means.
	Names        []*Symbol
	Declarations []*Declaration
	// Symbols holds the names at file scope. A tag's key starts with "tag ".
	Symbols map[string]*Symbol
	// Assumed holds the conditions that rest on a guessed macro; see [clsource.Preprocessed].
	Assumed []string
}

// Span is the tokens from From up to, but not including, To.
type Span struct{ From, To int }

// Declaration is one declaration at file scope, or a pragma that enables or disables an extension.
type Declaration struct {
	Span
	// Function is set for a function's definition or prototype.
	Function *Function
}

// Function is a function's definition or, without Body, its prototype.
type Function struct {
	Symbol *Symbol
	Kernel bool
	// Head ends at the bracket that opens the parameters, and Close is the one that closes them.
	Head       Span
	Close      int
	Attributes []Span
	Params     []*Symbol
	Locals     []*Symbol // by Slot, parameters first
	Body       *Stmt
	// Contract is the FP_CONTRACT pragma in force, if there is one.
	Contract string
}

// Role says what a name stands for.
type Role uint8

// The roles of names.
const (
	Variable Role = iota
	Callable
	TypeName
	Enumerator
)

// Symbol is a declared name.
type Symbol struct {
	Name string
	Role Role
	Type *Type // a function's result
	// Problem says why the declaration was left out. Nothing else is then set.
	Problem string

	// Declarations is empty unless the name is at file scope.
	Declarations []*Declaration
	Definition   *Function
	Value        int64 // an enumerator's

	// A variable is declared by Specifiers followed by Declarator, which leaves out Init.
	Specifiers, Declarator Span
	Init                   *Expr
	Slot                   int
	Static                 bool
	Addressed              bool // & is applied to it or to a part of it
}

// Form says what kind of expression or statement a node is.
type Form uint8

// The forms of expression, with what they hold.
const (
	Literal Form = iota // Type, and Value or Real if Exact
	Name                // Symbol
	Unary               // Op Args[0], where Op may be sizeof
	Postfix             // Args[0] Op
	Binary              // Args[0] Op Args[1], where Op may be a comma
	Assign              // Args[0] Op= Args[1], where Op may be empty
	Choice              // Args[0] ? Args[1] : Args[2]
	Index               // Args[0][Args[1]]
	Member              // Args[0].Op; an arrow is parsed as * and then a dot
	Call                // Op(Args), with Symbol unless Op is a builtin
	Cast                // (Type)Args[0]
	List                // {Args}, or (Type)(Args) for a vector, or (Type){Args}
)

// The forms of statement, with what they hold.
const (
	Block    Form = iota + List + 1 // List
	Simple                          // Expr, which may be nil
	Declare                         // Variables
	If                              // Expr, Body, and perhaps Else
	Loop                            // Body, and perhaps Init, Expr and Step
	DoWhile                         // Body, Expr
	Switch                          // Expr, Body
	Case                            // Expr, which is nil for default
	Break                           //
	Continue                        //
	Return                          // Expr, which may be nil
	Pragma                          //
	Assembly                        // Text, Outputs, Inputs
)

// Expr is an expression. Its span leaves out brackets around it.
type Expr struct {
	Span
	Form   Form
	Op     string
	Args   []*Expr
	Type   *Type
	Symbol *Symbol
	Exact  bool
	Value  int64
	Real   float64
}

// Stmt is a statement.
type Stmt struct {
	Span
	Form             Form
	Expr, Step       *Expr
	Init, Body, Else *Stmt
	List             []*Stmt
	Variables        []*Symbol
	Text             string
	Outputs, Inputs  []*Expr
}

// Walk visits e and all the expressions in it. A nil e has none.
func (e *Expr) Walk(visit func(*Expr)) {
	if e != nil {
		visit(e)
		for _, arg := range e.Args {
			arg.Walk(visit)
		}
	}
}

// Walk visits s and, where visit returns true, the statements in it. A nil s has none.
func (s *Stmt) Walk(visit func(*Stmt) bool) {
	if s != nil && visit(s) {
		for _, inner := range append([]*Stmt{s.Init, s.Body, s.Else}, s.List...) {
			inner.Walk(visit)
		}
	}
}

// Root returns the variable that e is, or is a part of, or else nil.
func (e *Expr) Root() *Symbol {
	indexed := false
	for ; e.Form == Member || e.Form == Index; e = e.Args[0] {
		indexed = indexed || e.Form == Index
	}
	if e.Form != Name || indexed && e.Symbol.Type.Kind == Pointer {
		return nil
	}
	return e.Symbol
}
