package loop

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/cursorkit/cursorkit/internal/agent"
	"github.com/cursorkit/cursorkit/internal/agent/runner"
)

// DefaultAgent is the agent whose events and failures are known in full.
const DefaultAgent = "cursor"

// commandLine is an agent's arguments. Every agent reads its prompt from stdin.
// A confined agent is told to act without asking, as sbx tells its own. One on the host is not.
func commandLine(name, place string, extra []string) []string {
	unless := func(given []string, args ...string) []string {
		if slices.ContainsFunc(extra, func(arg string) bool {
			flag, _, _ := strings.Cut(arg, "=")
			return flag == args[0] || slices.Contains(given, flag)
		}) {
			return nil
		}
		return args
	}
	bypass := func(flag string, rivals ...string) []string {
		if place != runner.Confined {
			return nil
		}
		return unless(rivals, flag)
	}
	stream := unless(nil, "--output-format", "stream-json")
	switch name {
	case "claude":
		if stream != nil || agent.OutputFormat(extra) == "stream-json" {
			stream = append(stream, unless(nil, "--verbose")...) // it refuses the stream without
		}
		return slices.Concat(bypass("--dangerously-skip-permissions", "--permission-mode"), stream, extra, []string{"-p"})
	case "codex":
		return slices.Concat([]string{"exec"}, bypass("--dangerously-bypass-approvals-and-sandbox", "--yolo", "--full-auto", "--sandbox", "-s"), extra, []string{"-"})
	case "copilot": // -s, or statistics would follow the last message
		return slices.Concat(bypass("--yolo", "--allow-all"), unless([]string{"--silent"}, "-s"), extra)
	case "gemini":
		return slices.Concat(bypass("--yolo", "-y", "--approval-mode"), extra)
	case "opencode":
		return slices.Concat([]string{"run"}, extra)
	}
	rights := bypass("--yolo", "--force", "-f")
	if place == runner.Host {
		rights = unless([]string{"--yolo", "--force", "-f"}, "--trust")
	}
	// Cursor saves the last model it was given as the default, so one is always given.
	return slices.Concat([]string{"-p"}, stream, unless(nil, "--model", "auto"), rights, extra)
}

// CheckArgs refuses arguments that would carry one iteration's chat into the next.
func CheckArgs(extra []string) error {
	for _, arg := range extra {
		if flag, _, _ := strings.Cut(arg, "="); flag == "--resume" || flag == "--continue" {
			return fmt.Errorf("%s cannot be passed to the agent: each iteration starts afresh, and remembers through .agent and git", flag)
		}
	}
	return nil
}

// classify finds a known failure of an agent other than Cursor in the last words of a run
// that failed. Earlier lines may be the output of the user's own code.
func classify(name, lastWords string) *agent.Failure {
	text := strings.Join(lastLines(lastWords, 4), "\n")
	for _, known := range []struct {
		kind       agent.FailureKind
		what, cure string
		signs      string
	}{
		{
			agent.NotLoggedIn, "is not signed in", "",
			"not authenticated|authentication required|not logged in|invalid api key|api key not valid|please run /login|401 unauthorized|error: unauthorized|" +
				"codex login|gh auth login|gemini auth|opencode auth login|no authentication information|set an auth method",
		},
		{
			agent.Quota, "has used up its quota", "Wait for it to reset, or raise the limit.",
			"usage limit|hit your limit|credit balance is too low|quota exceeded|exceeded your current quota|insufficient_quota|resource_exhausted",
		},
		{
			agent.BadModel, "refused the model", "Pass another after --.",
			"model not found|model_not_found|modelnotfound|unknown model|invalid model|model is not supported|issue with the selected model",
		},
		{
			agent.Offline, "cannot reach its service", "Check the connection and the network policy.",
			"enotfound|eai_again|enetunreach|connection error|unable to connect to api|fetch failed|error sending request|stream disconnected|could not resolve host",
		},
	} {
		for line := range strings.SplitSeq(text, "\n") {
			lower := strings.ToLower(line)
			if slices.ContainsFunc(strings.Split(known.signs, "|"), func(sign string) bool { return strings.Contains(lower, sign) }) {
				return &agent.Failure{Kind: known.kind, Message: name + " " + known.what + ": " + line, Cure: known.cure}
			}
		}
	}
	return nil
}

// claudeUsage reads the token counts of Claude's result event, which names them its own way.
func claudeUsage(line string) (agent.Usage, bool) {
	var event struct {
		Type  string
		Usage struct {
			Input      int64 `json:"input_tokens"`
			Output     int64 `json:"output_tokens"`
			CacheRead  int64 `json:"cache_read_input_tokens"`
			CacheWrite int64 `json:"cache_creation_input_tokens"`
		}
	}
	if !strings.Contains(line, `"result"`) || json.Unmarshal([]byte(line), &event) != nil || event.Type != "result" {
		return agent.Usage{}, false
	}
	u := event.Usage
	return agent.Usage{InputTokens: u.Input, OutputTokens: u.Output, CacheReadTokens: u.CacheRead, CacheWriteTokens: u.CacheWrite}, true
}

// unwrapJSON finds the last message of an agent that the user has told to print JSON.
// Any other output is returned as it is.
func unwrapJSON(output string) string {
	if !strings.HasSuffix(strings.TrimSpace(output), "}") {
		return output
	}
	var whole struct{ Response string } // gemini
	if json.Unmarshal([]byte(output), &whole) == nil && whole.Response != "" {
		return whole.Response
	}
	var last strings.Builder
	open := false
	for line := range strings.Lines(output) {
		var event struct {
			Type, Role, Content string                      // gemini
			Item, Part          struct{ Type, Text string } // codex, opencode
			Data                struct{ Content string }    // copilot
		}
		_ = json.Unmarshal([]byte(line), &event)
		piece := event.Role == "assistant"
		if piece || event.Item.Type == "agent_message" || event.Part.Type == "text" || event.Type == "assistant.message" {
			if !piece || !open {
				last.Reset()
			}
			last.WriteString(cmp.Or(event.Content, event.Item.Text, event.Part.Text, event.Data.Content))
		}
		open = piece
	}
	return cmp.Or(last.String(), output)
}
