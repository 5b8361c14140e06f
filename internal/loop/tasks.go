package loop

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cursorkit/cursorkit/internal/textfile"
)

// A Task is an entry of tasks.json.
type Task struct {
	ID     string `json:"id"`
	Title  string `json:"title"`
	Passes bool   `json:"passes"`
}

// A scalar is a string, or the text of a number or boolean: agents write either.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		return json.Unmarshal(data, (*string)(s))
	case 'n':
	default:
		*s = scalar(data)
	}
	return nil
}

func (s scalar) word() string { return strings.ToLower(strings.TrimSpace(string(s))) }

type taskEntry struct{ ID, Title, Passes, Status scalar }

// passes reads "passes", or else the "status" that some forks have in its place.
func (e taskEntry) passes() bool {
	if e.Passes != "" {
		return e.Passes.word() == "true"
	}
	return slices.Contains([]string{"done", "complete", "completed", "passed", "passing", "finished"}, e.Status.word())
}

// parseTasks reads a list of tasks, bare or under the key "tasks".
func parseTasks(file *textfile.File) ([]Task, error) {
	var list struct{ Tasks []*taskEntry }
	var err error
	switch body := strings.TrimSpace(file.Body()); {
	case body == "":
	case body[0] == '{':
		err = json.Unmarshal([]byte(file.Body()), &list)
	default:
		err = json.Unmarshal([]byte(file.Body()), &list.Tasks)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line, column := file.Position(len(file.Text) - len(file.Body()) + int(syntax.Offset) - 1)
		return nil, fmt.Errorf("%s:%d:%d: not valid JSON: %w", file.Name, line, column, err)
	}
	if err != nil || len(list.Tasks) == 0 || slices.Contains(list.Tasks, nil) {
		return nil, fmt.Errorf(`%s must list at least one task, as in [{"id": "TASK-1", "title": "…", "passes": false}]`, file.Name)
	}
	tasks := make([]Task, len(list.Tasks))
	for i, entry := range list.Tasks {
		tasks[i] = Task{ID: cmp.Or(string(entry.ID), fmt.Sprint("#", i+1)), Title: string(entry.Title), Passes: entry.passes()}
	}
	return tasks, nil
}

// idsOf returns the ids of the tasks that pass, or of those that do not.
func idsOf(tasks []Task, passing bool) []string {
	ids := []string{}
	for _, task := range tasks {
		if task.Passes == passing {
			ids = append(ids, task.ID)
		}
	}
	return ids
}
