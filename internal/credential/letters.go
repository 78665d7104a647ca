package credential

import "strings"

// followers has, for each letter from a to z, those that often follow it in a word.
var followers = [26]string{
	"bcdfgiklmnprstuvwxyz", "abeilorsuy", "acehiklorstuy", "abdegilmorsuvy", "abcdefgilmnopqrstvwxy", "aefilortuy",
	"aeghilnorsuy", "aeiortuy", "abcdefgklmnoprstvxz", "aeou", "aeilnsu", "acdefiklmopstuvy", "abeimopsuy",
	"acdefgiklnostuvy", "abcdfgiklmnoprstuvwxy", "aehiloprstuy", "lu", "abcdefgiklmnoprstuvy", "acehiklmopqstuwy",
	"acehilmoprstuwy", "abcdegilmnprst", "aeio", "aehinor", "aceipt", "aceilmnopst", "aeio",
}

// countOddities counts the places where letters do not go on as words would: in a rare pair, or in a
// change of case. A word or a product's name has one at most, and random letters have one in two.
func countOddities(letters string) int {
	count := countSwitches(letters)
	for _, word := range wordsOf(letters) {
		for i := range len(word) - 1 {
			if strings.IndexByte(followers[word[i]-'a'], word[i+1]) < 0 {
				count++
			}
		}
	}
	return count
}

// isJumble reports whether letters spell no words, unlike those of a label or a setting in most languages.
func isJumble(letters string) bool { return countOddities(letters) >= max(3, len(letters)/4) }
