package schema

import (
	"encoding/json"
	"testing"
)

type node struct {
	Description          string
	Pattern              string
	PatternErrorMessage  string
	Properties           map[string]*node
	Items                *node
	AdditionalProperties json.RawMessage
}

func TestEveryFieldExplainsItself(t *testing.T) {
	var check func(path string, n *node)
	check = func(path string, n *node) {
		if n.Pattern != "" && n.PatternErrorMessage == "" {
			t.Errorf("%s has a pattern and no message for it", path)
		}
		for name, field := range n.Properties {
			if field.Description == "" {
				t.Errorf("%s.%s has no description", path, name)
			}
			check(path+"."+name, field)
		}
		if n.Items != nil {
			check(path+"[]", n.Items)
		}
		if values := new(node); json.Unmarshal(n.AdditionalProperties, values) == nil {
			check(path+".*", values)
		}
	}
	var root node
	if err := json.Unmarshal(KitV2(), &root); err != nil {
		t.Fatal(err)
	}
	check("v2", &root)
}
