package credential

// A rule says how the text around a trigger is read.
type rule uint8

// The triggers of the rules before urlPassword match in any letter case.
const (
	inName       rule = iota // the trigger is part of a name, and a value may follow: api_key=…
	pairValue                // the value of a pair whose name is another member: {"name": …, "value": …}
	bearer                   // Bearer …
	keyURI                   // otpauth://…
	nearToken                // a page speaks of an API key, and may show it
	nearSetupKey             // the same for an authenticator's key
	urlPassword              // https://user:…@host
	listedCookie             // sid=… (domain: shop.example, path: /), as Playwright's MCP server lists them
	toolResult               // that server's list of stored values
	jarCookie                // a line of a Netscape cookie jar, as curl and wget write them
	prefixedKey              // ghp_…
	webToken                 // a JWT
	pemKey                   // -----BEGIN PRIVATE KEY-----
)

// triggerWords has the words, of three bytes or more, at which each rule starts.
var triggerWords = map[rule][]string{
	inName: {
		"cookie", "auth", "token", "secret", "passw", "passp", "_pass", "-pass", "pwd", "key", "session", "sessid", "sid", "jwt", "csrf", "xsrf",
		"credential", "signature", "storage", "indexeddb", "code=", "sig=", "ticket=",
	},
	pairValue: {"value"},
	bearer:    {"bearer "},
	keyURI:    {"otpauth"},
	nearToken: {
		"api key", "api token", "api secret", "access key", "access token", "secret key", "client secret", "signing secret",
		"app password", "new key", "new token", "new secret", "your key", "your token", "this key", "this token", "auth token",
	},
	nearSetupKey: authenticatorWords,
	urlPassword:  {"://"},
	listedCookie: {" (domain: "},
	toolResult:   {"### Ran Playwright code"},
	jarCookie:    {"\tTRUE\t/", "\tFALSE\t/", `\tTRUE\`, `\tFALSE\`},
	webToken:     {"eyJ"},
	pemKey:       {"PRIVATE KEY"},
	prefixedKey: {
		"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", // GitHub
		"glpat-", "glptt-", "glrt-", "gldt-", "glcbt-", "gloas-", // GitLab
		"xoxa-", "xoxb-", "xoxc-", "xoxe-", "xoxp-", "xoxr-", "xoxs-", "xapp-", // Slack
		"sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_", // Stripe
		"AKIA", "ASIA", // Amazon
		"AIza", "ya29.", "GOCSPX-", // Google
		"sk-", "gsk_", "hf_", "xai-", // models' APIs
		"npm_", "pypi-", "dckr_pat_", "rubygems_", // registries
		"shpat_", "shpss_", "shpca_", "shppa_", // Shopify
		"SG.", "xkeysib-", // SendGrid, Brevo
		"dop_v1_", "doo_v1_", "hvs.", "glsa_", "sntrys_", "sntryu_", "sbp_", "sb_secret_", "PMAK-", "lin_api_", "ATATT", "bkua_",
		"AGE-SECRET-KEY-1",
	},
}

// read applies the trigger's rule, and returns where the search for triggers goes on.
func (s *scanner) read(t *trigger, at int) int {
	end := at + len(t.word)
	switch t.rule {
	case inName:
		return s.readNamed(at)
	case pairValue:
		return s.readRepeatedPair(at)
	case bearer:
		return s.take(Authorization, s.word(end, tokenChars), asToken)
	case urlPassword:
		return s.readURLPassword(end)
	case listedCookie, jarCookie:
		return s.readCookieLine(t.rule, at)
	case prefixedKey:
		return s.readPrefixedKey(t.word, at)
	case webToken:
		return s.readWebToken(at)
	case pemKey:
		return s.readPEM(at, end)
	case keyURI:
		return s.readKeyURI(at)
	case toolResult:
		s.readToolResult(at)
	case nearToken, nearSetupKey:
		s.openPage(t, at)
	}
	return at
}
