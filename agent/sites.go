package agent

import (
	"fmt"
	"slices"
	"strings"

	"github.com/latchkey/latchkey/internal/human"
	"github.com/latchkey/latchkey/internal/origin"
	"github.com/latchkey/latchkey/secret"
)

// sites are where a run may type what has no origin of its own.
type sites struct {
	all      bool
	patterns []origin.Pattern
}

func (s *sites) add(origins []string) error {
	for i, text := range origins {
		if human.Trim(text) == "*" {
			s.all = true
			continue
		}
		pattern, err := origin.ParsePattern(text)
		if err != nil {
			return fmt.Errorf("site %d: %w", i+1, err)
		}
		if !slices.Contains(s.patterns, pattern) {
			s.patterns = append(s.patterns, pattern)
		}
	}
	return nil
}

// has reports whether a pattern matches site. "*" does not count.
func (s *sites) has(site origin.Origin) bool {
	return slices.ContainsFunc(s.patterns, func(p origin.Pattern) bool { return p.Matches(site) })
}

// names returns the sites as they are written, or nil if there are none or all are allowed.
func (s *sites) names() []string {
	if s.all {
		return nil
	}
	var names []string
	for _, pattern := range s.patterns {
		names = append(names, pattern.String())
	}
	return names
}

// checkSite returns an error unless frameURL is on one of the run's sites. It names the credential as what.
func (r *run) checkSite(what, frameURL string) error {
	frame, err := origin.Of(frameURL)
	switch {
	case r.sites.all, err == nil && r.sites.has(frame):
		return nil
	case len(r.sites.patterns) == 0:
		return fmt.Errorf("%w: this run has no site, so %s may be typed nowhere. The user must name the site, "+
			"with --site for latchkey mcp or with agent.WithSites in Go", secret.ErrWrongOrigin, what)
	}
	return fmt.Errorf("%w: %s may be typed only at %s, and the field is at %s. Only the user can add a site, "+
		"with --site for latchkey mcp or with agent.WithSites in Go",
		secret.ErrWrongOrigin, what, strings.Join(r.sites.names(), " or "), r.mask(origin.Describe(frameURL)))
}
