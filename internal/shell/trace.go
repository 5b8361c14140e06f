package shell

import (
	"mvdan.cc/sh/v3/syntax"
)

// Environment returns the value of a variable that the script inherits.
type Environment func(name string) (value string, known bool)

// A Trace is everything that a script may do, in the order written. It covers
// every branch, command substitution and script handed to sh -c.
type Trace struct {
	Commands []*Command
	Writes   []Write
	Errors   []SyntaxError
}

// Trace follows the script. It is not safe to call from several goroutines.
func (s *Script) Trace(env Environment) *Trace {
	t := tracer{Trace: &Trace{}, script: s, vars: &variables{inherited: env}, locate: func(r Range) Range { return r }}
	if s.argv != nil {
		t.run(s.argv)
	} else {
		t.text(s.Source)
	}
	return t.Trace
}

// A tracer follows one shell. A nested shell gets a copy.
type tracer struct {
	*Trace
	script *Script
	vars   *variables
	// locate maps offsets in the text being followed to the script's Source.
	locate func(Range) Range
	depth  int
}

func (t *tracer) rangeOf(n syntax.Node) Range {
	return t.locate(Range{int(n.Pos().Offset()), int(n.End().Offset())})
}

func (t *tracer) text(text string) {
	switch p := t.script.parse(text); {
	case p.err != nil:
		e := syntaxError(p.err)
		e.Range = t.locate(e.Range)
		t.Errors = append(t.Errors, e)
	case p.file != nil:
		t.statements(p.file.Stmts, output{})
	}
}

// output is what a statement prints.
type output struct {
	text  string
	known bool
}

func (t *tracer) statements(list []*syntax.Stmt, stdin output) output {
	out := output{known: true}
	for _, stmt := range list {
		next := t.statement(stmt, stdin)
		if out.known = out.known && next.known && len(out.text) < maxValue; out.known {
			out.text += next.text
		}
	}
	return out
}

func (t *tracer) statement(stmt *syntax.Stmt, stdin output) output {
	redirected := false
	for _, redirect := range stmt.Redirs {
		switch target := t.word(redirect.Word); redirect.Op {
		case syntax.RdrOut, syntax.RdrClob, syntax.RdrAll, syntax.AppOut, syntax.AppAll:
			t.write(target, redirect.Op == syntax.AppOut || redirect.Op == syntax.AppAll)
			redirected = redirected || redirect.N == nil || redirect.N.Value == "1"
		case syntax.WordHdoc:
			stdin = output{target.Text + "\n", target.Known()}
		case syntax.DplOut:
			redirected = redirected || redirect.N == nil || redirect.N.Value == "1"
		default:
			t.word(redirect.Hdoc)
			stdin = output{}
		}
	}
	out := t.command(stmt.Cmd, stdin)
	out.known = out.known && !redirected && !stmt.Background
	return out
}

func (t *tracer) command(cmd syntax.Command, stdin output) output {
	switch cmd := cmd.(type) {
	case *syntax.CallExpr:
		return t.call(cmd, stdin)
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll {
			piped := t.statement(cmd.X, stdin)
			return t.subshell([]*syntax.Stmt{cmd.Y}, piped)
		}
		t.statement(cmd.X, output{})
		t.maybe(func() { t.statement(cmd.Y, output{}) })
	case *syntax.Block:
		return t.statements(cmd.Stmts, stdin)
	case *syntax.Subshell:
		return t.subshell(cmd.Stmts, stdin)
	case *syntax.DeclClause:
		for _, assign := range cmd.Args {
			t.assign(assign)
		}
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return t.statement(cmd.Stmt, stdin)
		}
	default:
		t.control(cmd)
	}
	return output{}
}

func (t *tracer) control(cmd syntax.Command) {
	follow := func(list ...*syntax.Stmt) { t.maybe(func() { t.statements(list, output{}) }) }
	switch cmd := cmd.(type) {
	case *syntax.IfClause:
		t.statements(cmd.Cond, output{})
		follow(cmd.Then...)
		if cmd.Else != nil {
			t.maybe(func() { t.control(cmd.Else) })
		}
	case *syntax.CaseClause:
		t.word(cmd.Word)
		for _, item := range cmd.Items {
			follow(item.Stmts...)
		}
	case *syntax.WhileClause:
		t.statements(cmd.Cond, output{})
		follow(cmd.Do...)
	case *syntax.ForClause:
		if loop, ok := cmd.Loop.(*syntax.WordIter); ok {
			t.words(loop.Items)
			t.vars.set(loop.Name.Value, Word{Text: Unknown})
		}
		follow(cmd.Do...)
	case *syntax.FuncDecl:
		follow(cmd.Body)
	}
}

// maybe follows code that may not run. What it assigns is then known only as
// far as it agrees with the value before.
func (t *tracer) maybe(follow func()) {
	mark := t.vars.mark()
	follow()
	t.vars.blur(mark)
}

func (t *tracer) subshell(list []*syntax.Stmt, stdin output) output {
	mark := t.vars.mark()
	out := t.statements(list, stdin)
	t.vars.restore(mark)
	return out
}

func (t *tracer) assign(assign *syntax.Assign) {
	if assign.Name == nil || assign.Naked {
		return
	}
	value := t.word(assign.Value)
	if assign.Append || assign.Index != nil || assign.Array != nil {
		value.Text = Unknown
	}
	t.vars.set(assign.Name.Value, value)
}

func (t *tracer) call(call *syntax.CallExpr, stdin output) output {
	words := t.words(call.Args)
	mark := t.vars.mark()
	for _, assign := range call.Assigns {
		t.assign(assign)
	}
	if len(words) == 0 {
		return output{known: true}
	}
	c := t.run(words)
	t.vars.restore(mark)
	switch c.Name {
	case "read", "unset":
		for _, name := range c.Operands() {
			t.vars.set(name.Text, Word{Text: Unknown})
		}
	case "cd":
		dir := Word{Text: Unknown}
		if operands := c.Operands(); len(operands) == 1 && operands[0].IsAbs() {
			dir = operands[0]
		}
		t.vars.set("PWD", dir)
	case "pwd":
		dir, _ := t.vars.get("PWD")
		return output{dir.Text + "\n", dir.Known()}
	}
	return filter(c, stdin)
}

func (t *tracer) run(words []Word) *Command {
	c := newCommand(words)
	t.Commands = append(t.Commands, c)
	t.writesOf(c)
	if script, ok := c.inlineScript(); ok && t.depth < maxShellDepth {
		nested := *t
		nested.depth++
		nested.locate = t.locator(script)
		mark := t.vars.mark()
		nested.text(script.Text)
		t.vars.restore(mark)
	}
	return c
}

const maxShellDepth = 4
