package lint

import (
	"maps"
	"strings"

	"github.com/cursorkit/cursorkit/internal/fetch"
	"github.com/cursorkit/cursorkit/internal/shell"
	"github.com/cursorkit/cursorkit/internal/words"
	"github.com/cursorkit/cursorkit/kitspec"
	"github.com/cursorkit/cursorkit/kitspec/netpolicy"
)

// A traffic is the connections that one command makes.
type traffic struct {
	contacts []fetch.Contact
	trace    *shell.Trace
	span     func(shell.Range) kitspec.Span
	// run is set for a command of the Dockerfile, which no kit's policy limits.
	run *buildRun
	// phase is when a step's command runs.
	phase kitspec.Phase
}

// traffic returns what the Dockerfile and then setup will contact.
func (p *pass) traffic() []traffic {
	if p.traced || len(p.steps) == 0 && p.image.dockerfile == nil {
		return p.connections
	}
	p.traced = true
	sandbox := fetch.NewSandbox(p.baseKind(), p.in.Registries)
	follow := func(t traffic, contacts []fetch.Contact) {
		for len(contacts) > 0 {
			n := 1
			for n < len(contacts) && contacts[n].Command == contacts[0].Command {
				n++
			}
			t.contacts, contacts = contacts[:n], contacts[n:]
			p.connections = append(p.connections, t)
		}
	}
	if d := p.image.dockerfile; d != nil {
		for _, run := range d.scripts {
			builder := sandbox
			if !d.reachesImage(run.stage) {
				builder = fetch.NewSandbox(fetch.UnknownBase, nil)
			}
			follow(traffic{trace: run.Trace, span: run.span, run: run}, builder.Run(run.Trace))
		}
		for _, c := range d.Copies {
			sandbox.AddFile(c.Destination, shell.Unknown, false)
		}
		sandbox.Restart(maps.Collect(d.Final.Env))
	}
	for _, file := range p.composed.Files {
		sandbox.AddFile(file.Path, shell.Unknown, false)
	}
	own := ownScripts{pass: p}
	for i, s := range p.steps {
		if s.startup && (i == 0 || !p.steps[i-1].startup) {
			for _, file := range p.composed.Setup.Files {
				sandbox.AddFile(file.Path.Value, shellText(file.Content), false)
			}
		}
		follow(traffic{trace: s.Trace, span: s.span, phase: s.phase()}, sandbox.Run(s.Trace))
		for script := range own.runBy(s) {
			contacts := sandbox.Run(script.trace)
			for i := range contacts {
				contacts[i].Tool += script.where
			}
			follow(traffic{trace: script.trace, span: script.span, phase: s.phase()}, contacts)
		}
	}
	return p.connections
}

// baseKind says what the image is built on, where that is clear.
func (p *pass) baseKind() fetch.Base {
	base := p.image.base
	allowsDebian := func() bool { return p.vendorRefusal("debian.org", 1) == "" }
	allowsUbuntu := func() bool { return p.allowsOnSomePort("archive.ubuntu.com") }
	switch {
	case p.isV3() && p.composed.Kind.Value == kitspec.KindMixin:
		// Docker's v3 workloads are Ubuntu or Debian, and the author knows which are meant.
		if p.inSomePhase(allowsDebian) && !p.inSomePhase(allowsUbuntu) {
			return fetch.Debian
		}
		return fetch.Template
	case base.repository == "alpine", base.isOfficial() && strings.Contains(base.tag, "alpine"):
		return fetch.Alpine
	case base.repository == "ubuntu":
		return fetch.Ubuntu
	case base.isDebianBased():
		return fetch.Debian
	case p.image.isTemplate(), base.isTemplate(), p.isCursor && !base.isOfficial(),
		strings.HasPrefix(base.repository, "sbx/") && strings.HasSuffix(base.repository, "-image"):
		return fetch.Template
	case p.inSomePhase(allowsUbuntu): // the author knows the image
		return fetch.Ubuntu
	}
	return fetch.UnknownBase
}

func (p *pass) inSomePhase(holds func() bool) bool {
	held := holds()
	if !held && p.isV3() {
		p.inOtherPhase(func() { held = holds() })
	}
	return held
}

// stops returns why the policy stops a contact, as blocked does.
func (p *pass) stops(c fetch.Contact) string {
	refusal := func(host string) string {
		if c.Under > 0 {
			return p.vendorRefusal(host, c.Under)
		}
		return p.blocked(host, c.Port)
	}
	why := refusal(c.Host)
	if why != "" && c.Or != "" && refusal(c.Or) == "" {
		return ""
	}
	return why
}

// vendorRefusal looks for allow entries under a domain, whatever their names.
func (p *pass) vendorRefusal(domain string, needed int) string {
	all, _ := netpolicy.Parse("*." + domain + ":443")
	decision := p.network.policy.DecideAll(all)
	for _, pattern := range parseEntries(p.network.composed.Allow).live {
		if decision.Verdict != netpolicy.Unlisted || !strings.HasSuffix(pattern.Host(), "."+domain) || p.network.policy.DecideAll(pattern).Verdict == netpolicy.Denied {
			continue
		}
		if needed--; needed == 0 || pattern.IsWildcard() {
			return ""
		}
	}
	return p.refusal(decision)
}

// A shortfall is what the policy keeps from one command.
type shortfall struct {
	// first is the first contact that is stopped, and why is the reason.
	first fetch.Contact
	why   string
	// needed and optional are for the message, and hosts is for the fix.
	needed, optional, hosts []string
}

func (s *shortfall) add(c fetch.Contact, why string) {
	if s.why == "" || s.first.Optional && !c.Optional {
		s.first, s.why = c, why
	}
	name := c.Host
	switch {
	case c.Under > 0 && c.Kind == fetch.AptSource:
		name = "its mirrors under " + c.Host
	case c.Under == 1:
		name = "its registry under " + c.Host
	case c.Under > 1:
		name = "its proxy and checksum hosts under " + c.Host
	case why != "denied":
		s.hosts = append(s.hosts, c.Host)
	}
	if c.Optional {
		s.optional = append(s.optional, name)
	} else {
		s.needed = append(s.needed, name)
	}
}

// reportShortfalls reports each stopped host once, where setup first needs it.
func (p *pass) reportShortfalls(wanted func(fetch.Contact) bool, help func(shortfall) string) {
	type target struct {
		host string
		port int
	}
	var seen map[target]bool // the value says whether it was surely needed
	for _, t := range p.traffic() {
		if t.run != nil || p.isV3() && t.phase != p.network.phase {
			continue
		}
		var missing shortfall
		for _, c := range t.contacts {
			if sure, known := seen[target{c.Host, c.Port}]; known && (sure || c.Optional) || !wanted(c) {
				continue
			}
			if seen == nil {
				seen = map[target]bool{}
			}
			seen[target{c.Host, c.Port}] = !c.Optional
			if why := p.stops(c); why != "" && !p.pinsAptPort(c, why) {
				missing.add(c, why)
			}
		}
		if missing.why != "" {
			p.reportShortfall(t.span(missing.first.Range), missing, help(missing))
		}
	}
}

func (p *pass) reportShortfall(at kitspec.Span, missing shortfall, help string) {
	list := func(names []string) string {
		if limit := 8; len(names) > limit {
			names = append(names[:limit:limit], "more")
		}
		return words.And(names)
	}
	if missing.needed == nil {
		f := p.report(at, help, "%s may need %s", missing.first.Tool, list(missing.optional))
		f.Severity, f.Enforced = Note, false
		return
	}
	if missing.optional != nil {
		help = "It may need " + list(missing.optional) + " too. " + help
	}
	p.report(at, help, "%s cannot reach %s%s", missing.first.Tool, list(missing.needed), p.either("", " in the "+string(p.network.phase)+" phase")).fixUnsafe(p.allowEdits(missing.hosts...)...)
}

// pinsAptPort reports whether network-port has the fault.
func (p *pass) pinsAptPort(c fetch.Contact, why string) bool {
	return c.Kind == fetch.AptSource && why != "denied" && (isAptMirror(c.Host) || isHTTPSAptSource(c.Host)) && p.allowsOnSomePort(c.Host)
}

// denial says which entry denies a target, or "" if none does.
func (p *pass) denial(host string, port int) string {
	decision := p.network.policy.Decide(netpolicy.Target{Host: host, Port: port})
	if decision.Verdict != netpolicy.Denied {
		return ""
	}
	entry := p.network.composed.Deny[decision.Index]
	return "The entry " + words.Quote(entry.Value) + " " + p.entryPlace(entry) + " denies it, and deny beats allow."
}
