package lint

import "slices"

// A builtinAgent is a sandbox kit that comes with sbx.
type builtinAgent struct {
	name string
	// service is a credential that it is known to define.
	service string
	// managed holds the files, below the home directory, that its setup owns.
	managed []string
}

var builtinAgents = []builtinAgent{
	{"claude", "anthropic", []string{".claude.json", ".claude/settings.json", ".claude/.config.json"}},
	{"codex", "openai", []string{".codex/config.toml"}},
	{"copilot", "copilot", []string{".copilot/config.json"}},
	{"cursor", "cursor", []string{".cursor/cli-config.json"}},
	{"devin", "", []string{".config/devin/config.json", ".config/devin/mcp_config.json"}},
	{"docker-agent", "", nil},
	{"droid", "droid", nil},
	{"gemini", "google", []string{".gemini/settings.json"}},
	{"kiro", "", []string{".kiro/settings/mcp.json"}},
	{"opencode", "", []string{".config/opencode/opencode.json"}},
	{"shell", "", nil},
}

func builtinNamed(name string) *builtinAgent {
	if i := slices.IndexFunc(builtinAgents, func(agent builtinAgent) bool { return agent.name == name }); i >= 0 {
		return &builtinAgents[i]
	}
	return nil
}

func builtinNames() []string {
	names := make([]string, len(builtinAgents))
	for i, agent := range builtinAgents {
		names[i] = agent.name
	}
	return names
}
