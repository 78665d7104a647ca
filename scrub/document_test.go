package scrub_test

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/latchkey/latchkey/scrub"
)

func randomBase64(seed uint64, length int) string {
	return randomText(rand.New(rand.NewPCG(seed, 4)), alnum+"+/", length)
}

func pemKey(length int) string {
	return "-----BEGIN PRIVATE KEY-----\n" + wrap(randomBase64(1, length), 64, "\n") + "\n-----END PRIVATE KEY-----\n"
}

func TestTheKeyInAServiceAccountIsASecretOfItsOwn(t *testing.T) {
	key := pemKey(1600)
	account := map[string]string{
		"type":          "service_account",
		"project_id":    "shop-staging",
		"private_key":   key,
		"client_secret": "opensesame",
		"token_uri":     "https://oauth2.cloud.example/token",
	}
	indented, err := json.MarshalIndent(account, "", "  ")
	require.NoError(t, err)
	compact, err := json.Marshal(account)
	require.NoError(t, err)

	for _, doc := range []string{string(indented), string(compact)} {
		s := scrub.New([]string{doc})
		assert.Equal(t, scrub.Mask, masked(t, s, doc))
		assert.Equal(t, "••••\n", masked(t, s, key))
		assert.Equal(t, "3| ••••", masked(t, s, "3| "+strings.Split(key, "\n")[3]))
		assert.Equal(t, "••••%0A", masked(t, s, url.QueryEscape(key)))
		assert.Equal(t, "is ••••", masked(t, s, "is opensesame"))

		const innocent = "got {\n  \"type\": \"service_account\",\n  \"token_uri\": \"https://oauth2.cloud.example/token\",\n} shop-staging"
		assert.Equal(t, innocent, masked(t, s, innocent))
	}
}

func TestTheOrdinaryLinesOfADocumentStay(t *testing.T) {
	kubeconfig := `apiVersion: v1
kind: Config
clusters:
- cluster:
    server: https://k8s.staging.example:6443
  name: staging
preferences: {}
users:
- name: deployer
  user:
    client-key-data: ` + randomBase64(2, 300) + `
    password: "opensesame"
`
	const env = "# for staging\nexport LOG_LEVEL=debug\nBYPASS=enabled\nAUTH=bearer\nDB_PASSWORD='letmein'\nDB_URL=postgres://app:s3cr3t@db.example/shop\n"
	const ini = "[default]\nregion = eu-west-1\nsecret_access_key = wK9/rXb2+Qm7ZtL4\n"
	s := scrub.New([]string{kubeconfig, env, ini})

	for _, text := range []string{
		"apiVersion: v1\nkind: ConfigMap\n", "2 users:\n- name: deployer-two", "clusters:\n  name: staging\npreferences: {}",
		"export LOG_LEVEL=debug", "bearer enabled", "[default]\nregion = eu-west-1\n",
	} {
		assert.Equal(t, text, masked(t, s, text))
	}
	for _, text := range []string{
		kubeconfig, randomBase64(2, 300), "opensesame", `password: "opensesame"`,
		"letmein", "postgres://app:s3cr3t@db.example/shop", "wK9/rXb2+Qm7ZtL4",
	} {
		assert.Equal(t, "<••••>", masked(t, s, "<"+strings.TrimSpace(text)+">"))
	}
}

func TestEveryLineCountsWhereNoValueStandsOut(t *testing.T) {
	s := scrub.New([]string{"ada: swordfish\nbob: hunter"})
	assert.Equal(t, "1| ••••", masked(t, s, "1| bob: hunter"))
}

func TestALongSecretIsMaskedInItsEncodedForms(t *testing.T) {
	for _, secret := range []string{randomBase64(3, 300), randomBase64(3, 300) + `"é\<'x`, pemKey(6000), strings.Repeat("пароль 7, ", 25) + "!"} {
		secret = strings.TrimSpace(secret)
		s := scrub.New([]string{secret})
		encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
		for _, text := range []string{
			url.QueryEscape(secret), escapers["JSON"](escapers["JSON"](secret)), hex.EncodeToString([]byte(secret)),
			inside(fmt.Sprintf("%d", []byte(secret))), encode(secret), base64.URLEncoding.EncodeToString([]byte(secret)),
			encode(escapers["JSON"](secret)), encode(url.QueryEscape(secret)),
		} {
			assert.Equal(t, scrub.Mask, s.String(text))
		}
		assert.Regexp(t, `^.{0,12}••••.{0,8}$`, s.String(encode(encode("ada:"+secret))))
	}
}

func TestALineOfALargeSecretIsMaskedWithTheUsualEscapes(t *testing.T) {
	var lines []string
	for i := range 100 {
		lines = append(lines, fmt.Sprintf(`fig & "heron" <%d> go to market`, i), randomBase64(uint64(i), 62)+"+/")
	}
	s := scrub.New([]string{strings.Join(lines, "\n")})
	for _, line := range lines {
		for _, text := range []string{line, url.QueryEscape(line), escapers["JSON"](line)} {
			assert.Regexp(t, `^\[(%2[BF])*••••\]$`, s.String("["+text+"]")) // a token is masked from its first letter or digit
		}
	}
}

func TestPastTheLimitASecretIsMaskedAsWritten(t *testing.T) {
	const limit = 1 << 20
	over := strings.Repeat("é", 3000) + randomBase64(4, limit+1-6000)
	s := scrub.New([]string{over})
	assert.Equal(t, "<••••>", s.String("<"+over+">"))
	assert.Equal(t, over[9000:9040], s.String(over[9000:9040]))
	assert.Equal(t, scrub.Mask, scrub.New([]string{over[:limit]}).String(over[9000:9040]))
}

// allocated returns how many bytes f allocates. No other test may be running.
func allocated(f func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

// Whatever the spelling of each character, a byte of the text makes a bounded number of new states.
func TestARepetitiveSecretInEverChangingSpellings(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	var cost [2]int
	for i, repeats := range []int{500, 2000} {
		var text strings.Builder
		for range repeats {
			text.WriteString([]string{"a!", "a%21", `a\u0021`, "a&#33;"}[random.IntN(4)])
		}
		s := scrub.New([]string{strings.Repeat("a!", repeats) + "end"})
		cost[i] = allocated(func() { assert.Equal(t, "<••••>", s.String("<"+text.String()+"end>")) })
	}
	assert.Less(t, cost[1], 6*cost[0])
}

// Tokens of one issuer begin alike, in each of their encoded forms too.
func TestRotatingTokensCostInProportion(t *testing.T) {
	var cost [2]int
	for i, count := range []int{100, 400} {
		random := rand.New(rand.NewPCG(6, 6))
		var out strings.Builder
		s := scrub.New(nil)
		w := s.Writer(&out)
		cost[i] = allocated(func() {
			for range count {
				token := jwt(strings.Repeat(`{"iss":"https://id.example"}`, 4), randomText(random, alnum, 200))
				s.Add(token)
				fmt.Fprintf(w, "Bearer %s as %x.\n", token, token)
			}
		})
		assert.Equal(t, strings.Repeat("Bearer •••• as ••••.\n", count), out.String())
	}
	assert.Less(t, cost[1], 6*cost[0])
}
