package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/cursorkit/cursorkit/internal/secret"
	"github.com/cursorkit/cursorkit/kitspec"
	"github.com/cursorkit/cursorkit/kitspec/netpolicy"
)

type routeJSON struct {
	Host        string          `json:"host"`
	Port        int             `json:"port"`
	Allowed     bool            `json:"allowed"`
	Verdict     string          `json:"verdict"`
	Entry       *placeJSON      `json:"entry"`
	Credentials []injectionJSON `json:"credentials"`
}

type placeJSON struct {
	Value string `json:"value"`
	File  string `json:"file"`
	Line  int    `json:"line"`
}

type injectionJSON struct {
	Service   string            `json:"service"`
	Mechanism kitspec.Mechanism `json:"mechanism"`
	Sent      bool              `json:"sent"`
	Header    string            `json:"header,omitempty"`
	Format    string            `json:"format,omitempty"`
	Rule      *placeJSON        `json:"rule"`
}

func place(t kitspec.Text) *placeJSON {
	if !t.IsSet() {
		return nil
	}
	return &placeJSON{t.Value, t.Span().File, t.Span().Start.Line}
}

func (p *placeJSON) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// Route writes what happens to a connection.
func Route(w io.Writer, target netpolicy.Target, route kitspec.Route, asJSON bool) error {
	r := routeJSON{
		Host: target.Host, Port: target.Port, Allowed: route.Verdict == netpolicy.Allowed,
		Verdict: route.Verdict.String(), Entry: place(route.Entry), Credentials: []injectionJSON{},
	}
	for _, c := range route.Credentials {
		r.Credentials = append(r.Credentials, injectionJSON{c.Service, c.Mechanism, r.Allowed && c.Header != "", c.Header, secret.Mask(c.Format), place(c.Host)})
	}
	if asJSON {
		return JSON(w, r)
	}
	lines := []string{fmt.Sprintf("%s is not allowed: no entry matches it", target)}
	if r.Entry != nil {
		lines[0] = fmt.Sprintf("%s is %s by %q (%s)", target, r.Verdict, r.Entry.Value, r.Entry)
	}
	for _, c := range r.Credentials {
		lines = append(lines, Clean(fmt.Sprintf("credential %s: %s (%s)", c.Service, c.describe(r.Allowed), c.Rule)))
	}
	if len(r.Credentials) == 0 {
		lines = append(lines, "no credential is sent")
	}
	lines[0] = Clean(lines[0])
	_, err := fmt.Fprintln(w, strings.Join(lines, "\n"))
	return err
}

func (c injectionJSON) describe(allowed bool) string {
	what := map[kitspec.Mechanism]string{kitspec.MechanismAPIKey: "the API key", kitspec.MechanismOAuth: "the OAuth token"}[c.Mechanism]
	switch {
	case !allowed:
		return "nothing is sent, since the connection is blocked"
	case what == "":
		return "nothing is bound, so nothing is sent"
	case !c.Sent:
		return what + " is in use, and is not sent to this host"
	}
	return fmt.Sprintf("%s is sent as %s: %s", what, c.Header, strings.Replace(c.Format, "%s", "…", 1))
}
