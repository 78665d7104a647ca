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

// A Finding counts the secrets in one file, or in one member of it. Where [Clean] meant to mask them
// and could not, there may be more than it counts.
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

// What is searched as it stands, which finds a secret in an image's caption and not one in its pixels.
const (
	Image   Reason = "image"
	Video   Reason = "video or sound"
	Opaque  Reason = "binary data"        // a font, a PDF or a database, say
	Special Reason = "not a regular file" // a pipe, a socket or a device, which is not opened
)

// What may hide a secret, and is accepted only with [AllowUnread].
const (
	Encrypted  Reason = "encrypted"
	Compressed Reason = "compressed or encrypted in an unsupported format"
	Damaged    Reason = "damaged archive"
)

// Why a secret that was found is not masked.
const (
	Binary     Reason = "binary data that holds a secret"
	Link       Reason = "link, not followed" // by a rewrite: it leads out of the paths
	Name       Reason = "the name holds a secret"
	Protected  Reason = "an env file or a key file, which is never rewritten"
	InUse      Reason = "a program has it open, and would lose what it writes next"
	Unfaithful Reason = "it cannot be rewritten faithfully" // a sparse tar, or UTF-32
	Failed     Reason = "failed"                            // the error says why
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

// addFile adds to r what became of f.
func (j *job) addFile(r *Report, f *file) {
	name := j.secrets.hide(f.name)
	if _, inName := j.secrets.maskName(f.own); inName > 0 {
		r.Findings = append(r.Findings, Finding{File: name, Count: inName})
		r.Unread = append(r.Unread, Unread{File: name, Reason: Name})
	}
	if f.err != nil {
		f.root.reason = Failed
	} else if f.info != nil {
		r.Files++
	}
	j.addPart(r, &f.root, name, "", f.rewritten)
}

func (j *job) addPart(r *Report, p *part, file, member string, rewritten bool) {
	rewritten = rewritten && p.needsRewrite()
	masked, left := 0, p.maskable+p.unmaskable
	if rewritten {
		masked, left = p.maskable, p.unmaskable
		r.DroppedFrames += p.frames
	}
	r.addFinding(Finding{File: file, Member: member, Count: masked, Masked: true})
	r.addFinding(Finding{File: file, Member: member, Count: left})
	unread := Unread{File: file, Member: member, Reason: p.reason, allowed: j.allowUnread}
	if p.reason != "" && (len(r.Unread) == 0 || r.Unread[len(r.Unread)-1] != unread) {
		r.Unread = append(r.Unread, unread)
	}

	for _, index := range slices.Sorted(maps.Keys(p.members)) {
		inner, name := p.members[index], member
		if name != "" && inner.label != "" {
			name += levelSeparator
		}
		j.addPart(r, inner, file, name+j.secrets.hide(inner.label), rewritten)
	}
}

// addFinding adds f, unless it is empty. It joins the last one if that is about the same place.
func (r *Report) addFinding(f Finding) {
	if n := len(r.Findings) - 1; n >= 0 && r.Findings[n] == (Finding{f.File, f.Member, r.Findings[n].Count, f.Masked}) {
		r.Findings[n].Count += f.Count
	} else if f.Count > 0 {
		r.Findings = append(r.Findings, f)
	}
}
