// Package agent runs one headless turn of Cursor's agent and says how it went.
// The agent's exit code is not to be trusted, so the verdict comes from its
// stream of events, and the reason for a failure from what the CLI printed.
package agent

// An EventType says which fields of an Event are set.
type EventType string

// The types of event. The agent's other events are passed over.
const (
	EventInit          EventType = "init"           // ChatID and Model
	EventPrompt        EventType = "prompt"         // Text: the prompt, echoed
	EventText          EventType = "text"           // Text, from the model
	EventThinking      EventType = "thinking"       // Text, from the model
	EventToolStarted   EventType = "tool_started"   // Tool
	EventToolCompleted EventType = "tool_completed" // Tool, with its status
	EventError         EventType = "error"          // Text, from the CLI
	EventNotice        EventType = "notice"         // Text: a line of stderr, or a stray one of stdout
	EventResult        EventType = "result"         // Result
)

// An Event is one thing that the agent said or did. Its text is as the agent
// sent it, not yet fit for a terminal.
type Event struct {
	Type   EventType `json:"type"`
	ChatID string    `json:"chatId,omitempty"`
	Model  string    `json:"model,omitempty"`
	Text   string    `json:"text,omitempty"`
	// Piece is set when the next event may carry on Text.
	Piece bool `json:"-"`
	// Continues is set when Text carries on the last message or thought.
	Continues bool    `json:"continues,omitempty"`
	Tool      *Tool   `json:"tool,omitempty"`
	Result    *Result `json:"-"`
}

// A ToolStatus is how a tool call ended.
type ToolStatus string

// A tool that fails or is denied does not fail the turn.
const (
	ToolSucceeded ToolStatus = "succeeded"
	ToolFailed    ToolStatus = "failed"
	ToolDenied    ToolStatus = "denied"
)

// A Tool is a call of one of the agent's tools.
type Tool struct {
	ID       string     `json:"id"`
	Name     string     `json:"name"`              // such as shell, read or write
	Subject  string     `json:"subject,omitempty"` // the command, path or pattern
	Status   ToolStatus `json:"status,omitempty"`
	ExitCode int        `json:"exitCode,omitempty"`
	Output   string     `json:"output,omitempty"` // a command's output, or why the call failed
}

// A Result is the event that ends a turn.
type Result struct {
	Failed bool
	Text   string // every message, glued together
	Usage  Usage
}

// Usage counts tokens. It is zero when the agent gives no count.
type Usage struct {
	InputTokens      int64 `json:"inputTokens"`
	OutputTokens     int64 `json:"outputTokens"`
	CacheReadTokens  int64 `json:"cacheReadTokens"`
	CacheWriteTokens int64 `json:"cacheWriteTokens"`
}

// Add counts other in too.
func (u *Usage) Add(other Usage) {
	u.InputTokens += other.InputTokens
	u.OutputTokens += other.OutputTokens
	u.CacheReadTokens += other.CacheReadTokens
	u.CacheWriteTokens += other.CacheWriteTokens
}
