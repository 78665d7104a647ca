package dir

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/latchkey/latchkey/internal/mail/source"
)

// A mailID stands for a mail in any process. A single mail's is made of its sum and its file's time, so it
// is new whenever it is written, and not when it is renamed. Any other has its file's key as its lower half.
type mailID uint64

// A letter is a mail in the list.
type letter struct {
	id     mailID
	cursor source.Cursor
	batch  source.Cursor // where the list ended before the look that found it
	notes  string        // see [Source.NotesAfter]; empty until they are asked for

	file  *file // as of the last scan that found it
	index int   // among the file's mails

	stated time.Time // when it says that it was sent, to the second; zero if it does not say
	named  time.Time // from the name of a Maildir's file; zero elsewhere
	// It arrived between earliest, which is zero if nothing tells, and latest. Received is the best guess.
	earliest, received, latest time.Time
}

// maildirTime matches a name such as 1700000000.M4071P52.host, where the microseconds follow the M.
var maildirTime = regexp.MustCompile(`^(\d+)\.[^.M]*M(\d+)`)

// letters returns the file's mails, of which it must have some. Its time is that of the last. The others
// have only the times that they state, and of those only the ones after notBefore are believed.
func (f *file) letters(notBefore time.Time) []*letter {
	letters := make([]*letter, len(f.spans))
	// The last mail shows which time zone an mbox's lines are in, and whether they hold true times at all.
	lag := f.written.Sub(f.spans[len(letters)-1].envelope)
	zone := lag.Round(15 * time.Minute)
	hasTrueTimes := zone.Abs() <= 14*time.Hour && (lag-zone).Abs() < time.Minute

	next := &letter{received: f.written, latest: f.written}
	for i, s := range slices.Backward(f.spans) {
		l := &letter{id: f.ids[i], file: f, index: i, stated: s.date, received: next.received, latest: next.latest}
		if l.stated.IsZero() && !s.envelope.IsZero() && hasTrueTimes {
			l.stated = s.envelope.Add(zone)
		}
		if i == len(letters)-1 {
			l.earliest = f.written
		} else if l.stated.After(notBefore) && l.stated.Before(f.written.Add(tick)) {
			l.received, l.latest = earlier(l.stated, next.received), earlier(l.stated.Add(time.Second-1), next.latest)
			l.earliest = l.received
		}
		letters[i], next = l, l
	}
	if match := maildirTime.FindStringSubmatch(f.name()); f.maildir && match != nil {
		seconds, _ := strconv.ParseInt(match[1], 10, 64) // digits fail only when there are too many
		micro, _ := strconv.ParseInt(match[2], 10, 64)
		letters[0].named = time.Unix(seconds, micro*int64(time.Microsecond))
	}
	return letters
}

func earlier(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }

// byArrival orders mails as well as can be told, and otherwise by name.
func byArrival(a, b *letter) int {
	if order := cmp.Or(a.received.Compare(b.received), a.latest.Compare(b.latest)); order != 0 {
		return order
	}
	lastDate := func(f *file) time.Time { return f.spans[len(f.spans)-1].date }
	return cmp.Or(a.named.Compare(b.named), lastDate(a.file).Compare(lastDate(b.file)),
		cmp.Compare(len(a.file.path), len(b.file.path)), cmp.Compare(a.file.path, b.file.path), cmp.Compare(a.index, b.index))
}

// mayFollow reports whether l may have arrived after a mail that is listed above it.
func (l *letter) mayFollow(above *letter) bool {
	if l.batch != above.batch || l.file.path == above.file.path || l.latest.Before(above.earliest) {
		return false
	}
	isBefore := func(a, b time.Time) bool { return !a.IsZero() && a.Before(b) }
	return !isBefore(l.named, above.named) && !isBefore(l.stated, above.stated)
}

// Rivals returns the mails that are listed below the one at a cursor, though nothing shows that they
// came before it. It gives the name of each one's file, and that of the mail itself.
func (s *Source) Rivals(cursor source.Cursor) (rivals map[source.Cursor]string, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i, above := s.find(cursor)
	rivals = map[source.Cursor]string{}
	for _, l := range s.list[:i] {
		if l.mayFollow(above) {
			rivals[l.cursor] = l.file.name()
		}
	}
	return rivals, above.file.name()
}
