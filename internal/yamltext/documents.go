package yamltext

import "strings"

// NextDocument returns the "---" that ends the first document, if more than comments follow it.
func (d *Doc) NextDocument() (marker Range, found bool) {
	for from := 0; ; {
		at := strings.Index(d.Text[from:], "\n---")
		if at < 0 {
			return Range{}, false
		}
		marker.Start = from + at + 1
		from = marker.Start + len("---")
		if rest := d.Text[from:]; rest != "" && strings.ContainsAny(rest[:1], " \t\r\n") && marker.Start > d.Root.Range().Start {
			return Range{marker.Start, from}, holdsYAML(rest)
		}
	}
}

func holdsYAML(text string) bool {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' && line != "---" && line != "..." {
			return true
		}
	}
	return false
}
