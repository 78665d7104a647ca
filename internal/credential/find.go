package credential

// A Kind says where a credential was met.
type Kind uint8

// The kinds of credential.
const (
	Cookie        Kind = iota + 1 // a cookie's value
	Authorization                 // what an Authorization header holds
	Stored                        // a value in a page's local storage or IndexedDB
	Token                         // any other token, API key or password
	PrivateKey                    // a line of a PEM key
	TOTPKey                       // an authenticator's key
)

// IsSession reports whether k is what a browser or client keeps to stay signed in: a cookie, an
// Authorization value or a stored value.
func (k Kind) IsSession() bool { return k == Cookie || k == Authorization || k == Stored }

// A Found is a credential in a text.
type Found struct {
	Value      string // what to mask, without the text's escapes
	Start, End int    // the bytes that spell or encode it
	Kind       Kind
}

// Find returns the credentials in text. One that is written in a code, such as the password of Basic
// authentication, is returned both as written and decoded, with the same span. Time is linear in the text.
func Find(text []byte) []Found {
	s := scanner{text: text, isWhole: true}
	s.scan()
	return s.found
}

// Values returns the value of each credential in text, for a Scrubber's Add.
func Values(text string) []string {
	var values []string
	for _, found := range Find([]byte(text)) {
		values = append(values, found.Value)
	}
	return values
}

const (
	maxReach = 64 << 10 // how far the text after a trigger is read; servers refuse longer headers
	lookback = 4 << 10  // and the text before it

	remembered = 256 // how many names, and how many objects, a scanner does not read twice
)

// A scanner finds the credentials in a text that may still grow.
type scanner struct {
	text    []byte
	isWhole bool // no more text will come
	next    int  // where the search for triggers goes on
	list    list
	page    page
	found   []Found
	names   map[string]meaning
	objects map[string]reading // the latest objects with a name and a value, by their text

	// The rest is about the trigger that is being read.
	limit      int  // where reading stops
	isCut      bool // reading met the end of the text, and must be done again when there is more
	valueStart int  // where the first value that was read starts
	wordEnd    int  // where the farthest word that was read ends
	inQuery    bool // the text is percent-encoded
	buffer     []byte
}

// scan reads the text that is new. It returns the offset from which the text may be the start of a
// credential that is not complete yet.
func (s *scanner) scan() (settled int) {
	for index := triggers(); ; {
		at, t := index.next(s.text, s.next, s.isWhole)
		if s.next = at; t == nil {
			return min(s.followList(len(s.text)), s.followPage(len(s.text)))
		}
		settled = min(s.followList(at), s.followPage(at))
		s.limit, s.valueStart = min(len(s.text), at+maxReach), len(s.text)
		s.isCut, s.inQuery, s.wordEnd = false, false, at
		before := len(s.found)
		end := s.read(t, at)
		if s.isCut {
			s.found = s.found[:before]
			return min(settled, s.valueStart)
		}
		// A word that was not taken may hold another trigger. Reading a long one again for each would take quadratic time.
		s.next = max(end, at+1, s.wordEnd-shortReach)
	}
}

// forget drops the start of the text, if much of it is no longer needed, and returns how many bytes that was.
func (s *scanner) forget() int {
	n := s.next - lookback
	if s.list.meaning != nothing {
		n = min(n, s.list.at-1)
	}
	if n < lookback {
		return 0
	}
	s.text = s.text[:copy(s.text, s.text[n:])]
	s.next -= n
	s.list.at -= n
	s.page = page{s.page.at - n, s.page.tokensUntil - n, s.page.keysUntil - n}
	return n
}

func (s *scanner) keep(kind Kind, v value) {
	s.found = append(s.found, Found{Value: v.text, Start: v.start, End: v.end, Kind: kind})
}
