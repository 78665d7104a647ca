package artifact

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A Report says what [Clean] or [Check] found, in the order of the paths. It holds no secret: one
// that is part of a name is masked there.
type Report struct {
	Files         int       // how many were searched, not counting the members of archives
	Findings      []Finding // where there are secrets, or were
	Unread        []Unread  // what may hold a secret that was not found or not masked
	DroppedFrames int       // how many screen frames [DropFrames] removed
}

// Leaks reports whether the files are unfit to publish: a secret is still in them, or something
// that may hide one could not be read; see [Unread.Fails].
func (r Report) Leaks() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return !f.Masked }) ||
		slices.ContainsFunc(r.Unread, Unread.Fails)
}

// A Finding counts the secrets in one file, or in one member of it.
type Finding struct {
	File   string // begins with one of the given paths
	Member string // inside the file, with " > " between levels; empty for the file itself
	Count  int    // of the places where a secret, or a part of a broken one, stands
	Masked bool   // they are gone
}

// String returns a line such as "trace.zip > test.trace: 12 masked", or "core: 1 found".
func (f Finding) String() string {
	outcome := "found"
	if f.Masked {
		outcome = "masked"
	}
	return fmt.Sprintf("%s: %d %s", place(f.File, f.Member), f.Count, outcome)
}

// An Unread is a file, or a member of one, that could not be searched in full or not be masked.
type Unread struct {
	File, Member string // as in a [Finding]
	Reason       Reason

	allowed bool // by AllowUnread
}

// Fails reports whether u makes [Report.Leaks] true. Pictures and other binary data do not, since
// their bytes are searched as they stand, and neither does what [AllowUnread] accepts.
func (u Unread) Fails() bool {
	switch u.Reason {
	case Image, Video, Opaque, Special:
		return false
	case Encrypted, Compressed, Damaged:
		return !u.allowed
	default:
		return true
	}
}

// String returns a line such as "test-failed-1.png: image".
func (u Unread) String() string { return place(u.File, u.Member) + ": " + string(u.Reason) }

// A Reason says, in a few words for a person, why something is [Unread].
type Reason string

// The reasons. The bytes of the first six are searched as they are, which finds a secret in an
// image's caption, for example, and not one in its pixels. None of them is changed.
const (
	Image      Reason = "image"
	Video      Reason = "video or sound"
	Binary     Reason = "binary data that holds a secret"
	Encrypted  Reason = "encrypted"
	Compressed Reason = "compressed or encrypted in an unsupported format"
	Damaged    Reason = "damaged archive"
	Link       Reason = "link, not followed"
	Special    Reason = "not a regular file"
	Name       Reason = "the name holds a secret"
	Opaque     Reason = "binary data"
	Protected  Reason = "an env file or a key file, which is never rewritten"
	InUse      Reason = "a program has it open, and would lose what it writes next"
	Unfaithful Reason = "it cannot be rewritten faithfully"
	Failed     Reason = "failed" // the error says why
)

const levelSeparator = " > "

// place names a file or a member on one line, whatever characters the names have.
func place(file, member string) string {
	if member != "" {
		file += levelSeparator + member
	}
	if strings.ContainsFunc(file, unicode.IsControl) {
		return strconv.Quote(file)
	}
	return file
}

func (r *Report) add(f *file, s secrets) {
	name, _ := s.maskName(f.name)
	if _, inName := s.maskName(f.own); inName > 0 {
		r.Findings = append(r.Findings, Finding{File: name, Count: inName})
		r.Unread = append(r.Unread, Unread{File: name, Reason: Name})
	}
	if f.err != nil {
		f.root.reason = Failed
	} else if f.info != nil {
		r.Files++
	}
	r.addNode(&f.root, name, "", f.rewritten, s)
}

func (r *Report) addNode(n *node, file, member string, rewritten bool, s secrets) {
	rewritten = rewritten && n.needsRewrite()
	masked, left := 0, n.maskable+n.unmaskable
	if rewritten {
		masked, left = n.maskable, n.unmaskable
		r.DroppedFrames += n.frames
	}
	if masked > 0 {
		r.Findings = append(r.Findings, Finding{File: file, Member: member, Count: masked, Masked: true})
	}
	if left > 0 {
		r.Findings = append(r.Findings, Finding{File: file, Member: member, Count: left})
	}
	if n.reason != "" {
		r.Unread = append(r.Unread, Unread{File: file, Member: member, Reason: n.reason})
	}

	if member != "" {
		member += levelSeparator
	}
	for _, key := range slices.Sorted(maps.Keys(n.members)) {
		name, _ := s.maskName(n.members[key].name)
		r.addNode(n.members[key], file, member+name, rewritten, s)
	}
}
