package kitspec

// The kinds of kit.
const (
	KindSandbox = "sandbox"
	KindMixin   = "mixin"
)

// A Kit is a loaded kit. Arguments are substituted and documented defaults are
// filled in. If it has Problems, it holds whatever could still be read.
type Kit struct {
	Loc
	// Source is the spec file, byte for byte.
	Source []byte
	// Path is the spec file's name, as messages show it.
	Path string
	// Problems holds the loader's errors and warnings, in order of position.
	Problems []Problem

	SchemaVersion, Kind, Name Text

	Version, DisplayName, Description, SourceURL Text
	Licenses, Locked, Mixins                     []Text

	// Extends names the sandbox kit that this one inherits from.
	Extends Text
	// RequiresAgent names the only sandbox kit that this mixin works with.
	RequiresAgent Text
	Privileged    Field[bool]

	Args         []Arg
	Sandbox      Sandbox
	Instructions Instructions
	Network      Network
	Environment  Environment
	Credentials  []Credential
	Setup        Setup
	Ports        []Port
	Volumes      []Volume

	// Files is the files/ tree in the order sbx copies it: home, then
	// workspace, each depth first by name.
	Files []File
	// SkippedFiles holds what is under files/ but never reaches the sandbox.
	SkippedFiles []string
}

// Sandbox is the container of a sandbox kit.
type Sandbox struct {
	Loc
	Image Text
	// Build is nil unless the spec has sandbox.build.
	Build      *Build
	Entrypoint []Text
	// Command follows Entrypoint when there is no terminal.
	Command []Text
	// Interactive follows Entrypoint on a terminal. Nil means that Command is
	// used; empty means that nothing is.
	Interactive []Text
	CPU         Field[float64]
	Memory, GPU Text
}

// Build says how a kit's image is built.
type Build struct {
	Loc
	// Context is relative to the spec, and Dockerfile to Context.
	Context, Dockerfile, Target Text
	Args                        []Variable
	Platforms                   []Text
}

// Instructions is the text that the agent reads when it starts.
type Instructions struct {
	Loc
	Filename, Content Text
}

// Network lists the hosts that a kit allows and denies.
type Network struct {
	Loc
	Allow, Deny []Text
}

// Environment is the sandbox's environment.
type Environment struct {
	Loc
	Variables []Variable
}

// A Variable is a name and its value.
type Variable struct {
	Name string
	Text
}

// Lookup returns a variable's value. If there is none, the result is not set.
func (e Environment) Lookup(name string) Text {
	for _, v := range e.Variables {
		if v.Name == name {
			return v.Text
		}
	}
	return Text{Loc: e.get("variables").get(name)}
}

// Setup is what sbx does in the sandbox. The order is files/home, Install,
// Files, Startup, files/workspace.
type Setup struct {
	Loc
	Install, Startup []Step
	Files            []SetupFile
}

// A Step is a command that setup runs. It has a Script or an Argv.
type Step struct {
	Loc
	// Script is run by sh -c.
	Script Text
	// Argv is run with no shell.
	Argv              []Text
	User, Description Text
	Background        Field[bool]
}

// A SetupFile is a file that sbx writes, as uid 1000, from the spec's text.
type SetupFile struct {
	Loc
	Path, Content, Mode, Description Text
	OnlyIfMissing                    Field[bool]
}

// A Port is published on the host.
type Port struct {
	Loc
	Container      Field[int]
	Protocol, Name Text
}

// A Volume is storage mounted in the sandbox.
type Volume struct {
	Loc
	// Type is "tmpfs", or empty for a block volume.
	Path, Type, Size, Mode Text
}
