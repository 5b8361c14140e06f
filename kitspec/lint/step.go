package lint

import (
	"github.com/cursorkit/cursorkit/internal/shell"
	"github.com/cursorkit/cursorkit/kitspec"
)

const agentHome = "/home/agent"

// A step is a setup step, and what its script does.
type step struct {
	kitspec.Step
	startup bool
	script  *shell.Script
	*shell.Trace
}

func analyseSteps(k *kitspec.Kit) []*step {
	steps := make([]*step, 0, len(k.Setup.Install)+len(k.Setup.Startup))
	for _, s := range k.Setup.Install {
		steps = append(steps, &step{Step: s})
	}
	for _, s := range k.Setup.Startup {
		steps = append(steps, &step{Step: s, startup: true})
	}
	variables := shellVariables(k)
	for _, s := range steps {
		if s.Argv != nil {
			argv := make([]string, len(s.Argv))
			for i, arg := range s.Argv {
				argv[i] = shellText(arg)
			}
			s.script = shell.FromArgv(argv)
		} else {
			s.script = shell.Parse(shellText(s.Script))
		}
		s.Trace = s.script.Trace(s.environment(variables))
	}
	return steps
}

func shellVariables(k *kitspec.Kit) map[string]string {
	variables := make(map[string]string, len(k.Environment.Variables))
	for _, v := range k.Environment.Variables {
		variables[v.Name] = shellText(v.Text)
	}
	return variables
}

// shellText hides the references to arguments that have no value yet.
func shellText(t kitspec.Text) string {
	if t.IsPending() {
		return shell.MaskPlaceholders(t.Value)
	}
	return t.Value
}

func (s *step) isRoot() bool { return s.User.Value == "0" || s.User.Value == "root" }

// environment returns what the step's variables are known to hold.
func (s *step) environment(variables map[string]string) shell.Environment {
	return func(name string) (string, bool) {
		switch {
		case name == "HOME" && s.isRoot():
			return "/root", true
		case name == "HOME" && (s.User.Value == "1000" || s.User.Value == "agent"):
			return agentHome, true
		}
		value, known := variables[name]
		return value, known
	}
}

// span returns where part of the step's script is written.
func (s *step) span(r shell.Range) kitspec.Span {
	if s.Argv == nil {
		return s.Script.Within(r.Start, r.End)
	}
	arg, within := s.script.Argument(r)
	return s.Argv[arg].Within(within.Start, within.End)
}
