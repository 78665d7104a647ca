package vendors

import (
	"slices"
	"strings"
)

// A Set is the vendors to look for. It is safe for concurrent use.
type Set struct {
	vendors  []*Vendor
	elements map[string][]elementRule // by name, since every class of a page is looked up
}

type elementRule struct {
	Element
	vendor *Vendor
}

// NewSet returns the known vendors and a user's own, whose rules are tried first.
func NewSet(own ...*Vendor) *Set {
	s := &Set{vendors: slices.Concat(own, All()), elements: map[string][]elementRule{}}
	for _, v := range s.vendors {
		for _, e := range v.Elements {
			s.elements[e.Name] = append(s.elements[e.Name], elementRule{e, v})
		}
	}
	return s
}

// MatchScript looks for a challenge bootstrap in a piece of script or JSON.
func (s *Set) MatchScript(source string) (Mark, bool) {
	source = strings.Join(strings.Fields(source), "")
	for _, v := range s.vendors {
		for _, script := range v.Scripts {
			if strings.Contains(source, string(script)) {
				return Mark{v, Served, string(script)}, true
			}
		}
	}
	return Mark{}, false
}

// MatchHeader looks for a challenge's mark in one response header.
func (s *Set) MatchHeader(status int, name string, values []string) (Mark, bool) {
	for _, v := range s.vendors {
		for _, h := range v.Headers {
			applies := len(name) == len(h.Name) && strings.EqualFold(name, h.Name) && (len(h.Statuses) == 0 || slices.Contains(h.Statuses, status))
			if applies && strings.Contains(strings.ToLower(strings.Join(values, ",")), h.Value) {
				return Mark{v, Served, strings.TrimSuffix(h.Name+": "+h.Value, ": ")}, true
			}
		}
	}
	return Mark{}, false
}

// MatchElement looks up a tag, id, name or class of an element whose value or state is state.
func (s *Set) MatchElement(name, state []byte) (Mark, bool) {
	for _, e := range s.elements[string(name)] {
		if len(e.States) == 0 || slices.Contains(e.States, string(state)) {
			return Mark{e.vendor, e.Role, e.Name}, true
		}
	}
	return Mark{}, false
}

// MatchURL returns the first rule that the address matches.
func (s *Set) MatchURL(a Address) (Mark, bool) {
	path := a.Path
	if a.Fragment != "" {
		path += "#" + a.Fragment
	}
	for _, v := range s.vendors {
		for _, u := range v.URLs {
			if strings.Contains(path, u.Path) && a.within(u.Host) && a.hasParam(u.Param) {
				return Mark{v, u.Role, u.Host + u.Path}, true
			}
		}
	}
	return Mark{}, false
}

// An Address is a URL, absolute or relative, cut into the parts that rules look at.
type Address struct{ Host, Path, Query, Fragment string }

// Split cuts a URL into its parts. Unlike url.Parse it accepts whatever a browser logged.
func Split(url string) Address {
	var a Address
	url, a.Fragment, _ = strings.Cut(strings.TrimSpace(url), "#")
	a.Path, a.Query, _ = strings.Cut(url, "?")
	scheme, rest, ok := strings.Cut(a.Path, "//")
	if !ok || scheme != "" && !strings.HasSuffix(scheme, ":") {
		return a
	}
	a.Host, a.Path = rest, "/"
	if i := strings.IndexByte(rest, '/'); i >= 0 {
		a.Host, a.Path = rest[:i], rest[i:]
	}
	a.Host = strings.TrimSuffix(strings.ToLower(a.Host[strings.LastIndexByte(a.Host, '@')+1:]), ":443")
	return a
}

// within reports whether the address is in the domain, on any port unless the domain names one.
func (a *Address) within(domain string) bool {
	sub, ok := strings.CutSuffix(a.Host, domain)
	if i := strings.LastIndexByte(a.Host, ':'); !ok && i >= 0 {
		sub, ok = strings.CutSuffix(a.Host[:i], domain)
	}
	return domain == "" || ok && (sub == "" || sub[len(sub)-1] == '.')
}

func (a *Address) hasParam(prefix string) bool {
	if prefix == "" {
		return true
	}
	for query, more := a.Query, true; more; _, query, more = strings.Cut(query, "&") {
		if strings.HasPrefix(strings.TrimPrefix(query, "amp;"), prefix) {
			return true
		}
	}
	return false
}
