package wall

import (
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/latchkey/latchkey/internal/wall/vendors"
)

// A place is a URL without its query, which a wall changes when it lets a visitor through.
type place struct{ host, path string }

// A challenge is a request that shows a wall.
type challenge struct {
	mark     vendors.Mark
	index    int
	guards   place // the page that it stands in front of
	byHeader bool
}

// A networkLog is what a network log shows, in the order of its requests.
type networkLog struct {
	known      *vendors.Set
	challenges []challenge
	answered   map[place]int           // the last request for each place that got an ordinary answer
	solved     map[*vendors.Vendor]int // the last answer handed in to each vendor
	visited    map[string]int          // the last ordinary HTML page from each host
	browsed    int                     // the last such page that another from its host followed
	page       place                   // the latest request that a challenge could stand in for
	status     int                     // of that request; a flagged challenge counts as 403
}

// readTraffic looks for challenges that the run neither cleared nor left behind on its way to lastURL.
func (q *analysis) readTraffic(log []Request, lastURL string) {
	t := networkLog{known: q.known, answered: make(map[place]int, len(log)), visited: map[string]int{}, solved: map[*vendors.Vendor]int{}}
	seen := map[*vendors.Vendor]bool{}
	for i, r := range log {
		if m, ok := t.follow(i, r); ok && m.Vendor.Widget && !seen[m.Vendor] {
			seen[m.Vendor] = true
			q.add(signal{loaded, m.Vendor, InNetwork, escapeURL(r.URL), ""})
		}
	}
	last := vendors.Split(lastURL)
	heaviest := map[*vendors.Vendor]weight{} // one request is evidence enough of each vendor
	for _, c := range t.challenges {
		v, r := c.mark.Vendor, log[c.index]
		if t.solved[v] > c.index && v.Widget || t.answered[c.guards] > c.index || t.wentOn(c, place{last.Host, last.Path}) {
			continue
		}
		w := served
		switch {
		case v.Widget && q.idlePuzzles[v]:
			continue
		case c.mark.Role == vendors.Frame, isAsset(c.guards):
			w = likely
		case v.Widget && c.guards == place{}:
			w = probable
		}
		if w > heaviest[v] {
			heaviest[v] = w
			q.add(signal{w, v, InNetwork, describe(r, c), ""})
		}
	}
}

// wentOn reports whether the run reached ordinary pages after the challenge. Without the last page
// to go by, that takes a page from the challenged site, or two from another: one may be a frame.
func (t *networkLog) wentOn(c challenge, last place) bool {
	if at, ok := t.answered[last]; ok {
		return at > c.index
	}
	return last == place{} && c.guards != place{} && max(t.visited[c.guards.host], t.browsed) > c.index
}

// follow notes the request at index i, and returns the rule that its URL matches.
func (t *networkLog) follow(i int, r Request) (vendors.Mark, bool) {
	address := vendors.Split(r.URL)
	here := place{address.Host, address.Path}
	byURL, known := t.known.MatchURL(address)
	ordinary := r.Status >= 200 && r.Status < 400

	if m, ok := t.matchHeaders(r); ok && (byURL.Role != vendors.Passive || byURL.Vendor != m.Vendor) {
		t.challenges = append(t.challenges, challenge{m, i, here, true})
		t.page, t.status = here, http.StatusForbidden
		return byURL, known
	}
	onPage := byURL.Text == "" // the rule is a parameter that a wall adds to the page's own URL
	switch {
	case !known, ordinary && onPage:
		if ordinary {
			t.answered[here] = i
		}
		if r.Status == http.StatusOK && isHTML(r.Header) {
			t.browsed, t.visited[here.host] = max(t.browsed, t.visited[here.host]), i
		}
		// A refused request stays the page, whatever else loads, until it is answered or another is refused.
		if !isAsset(here) && (!isRefusal(t.status) || here == t.page || isRefusal(r.Status)) {
			t.page, t.status = here, r.Status
		}
	case byURL.Role == vendors.Solved:
		t.solved[byURL.Vendor] = i
	case path.Ext(here.path) == ".css" && !isRefusal(t.status): // healthy pages load a vendor's style sheet too
	case byURL.Role == vendors.Served, byURL.Role == vendors.Frame,
		(byURL.Role == vendors.Lone || byURL.Role == vendors.Gate) && isChallengeStatus(t.status):
		c := challenge{mark: byURL, index: i}
		switch {
		case onPage:
			c.guards = here
		case isRefusal(t.status) || !byURL.Vendor.Widget:
			c.guards = t.page
		}
		t.challenges = append(t.challenges, c)
	}
	return byURL, known
}

// matchHeaders looks for a vendor's challenge header, or a redirect to a challenge.
func (t *networkLog) matchHeaders(r Request) (found vendors.Mark, ok bool) {
	for name, values := range r.Header {
		m, matched := t.known.MatchHeader(r.Status, name, values)
		if !matched && len(values) > 0 && strings.EqualFold(name, "Location") {
			m, _ = t.known.MatchURL(vendors.Split(values[0]))
			matched, m.Text = m.Role == vendors.Served, "redirect to "+m.Text
		}
		if matched && (!ok || m.Text > found.Text) { // the same answer in any map order
			found, ok = m, true
		}
	}
	return found, ok
}

func isHTML(header http.Header) bool {
	for name, values := range header {
		if strings.EqualFold(name, "Content-Type") && len(values) > 0 {
			return strings.HasPrefix(values[0], "text/html")
		}
	}
	return false
}

// isChallengeStatus reports whether walls use the status, and applications hardly do for a page.
func isChallengeStatus(status int) bool {
	return status == http.StatusTooManyRequests || status == http.StatusPreconditionRequired
}

func isRefusal(status int) bool {
	return slices.Contains([]int{
		http.StatusUnauthorized, http.StatusForbidden, http.StatusMethodNotAllowed,
		http.StatusPreconditionRequired, http.StatusTooManyRequests, http.StatusServiceUnavailable,
	}, status)
}

// isAsset reports whether a run could well do without the file.
func isAsset(p place) bool {
	switch path.Ext(p.path) {
	case ".js", ".mjs", ".css", ".map", ".ico", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".woff", ".woff2", ".webmanifest":
		return true
	}
	return false
}

// describe words a challenge for the evidence.
func describe(r Request, c challenge) string {
	text := escapeURL(r.URL)
	if r.Status != 0 {
		text = strconv.Itoa(r.Status) + " " + text
	}
	if c.byHeader {
		return c.mark.Text + " on " + text
	}
	return text
}

// escapeURL escapes the characters at which a URL in a line of text would seem to end.
func escapeURL(url string) string {
	return strings.NewReplacer(`"`, "%22", "'", "%27", ")", "%29").Replace(strings.Join(strings.Fields(url), "%20"))
}

// cookies returns the values of the cookies that the log sets.
func cookies(log []Request) []string {
	var values []string
	for _, r := range log {
		for name, lines := range r.Header {
			if !strings.EqualFold(name, "Set-Cookie") {
				continue
			}
			// Firefox and Playwright join the lines.
			for line := range strings.Lines(strings.Join(lines, "\n")) {
				pair, _, _ := strings.Cut(line, ";")
				_, value, _ := strings.Cut(pair, "=")
				values = append(values, strings.Trim(value, "\" \r\n"))
			}
		}
	}
	return values
}
