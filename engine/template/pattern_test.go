package template_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func patterned(pattern string) string {
	return fmt.Sprintf("Parameters: {P: {Type: String, AllowedPattern: %s}}\n%s", strconv.Quote(pattern), topic)
}

// The verdicts follow the documentation of java.util.regex.Pattern.
func TestAllowedPatternIsJavas(t *testing.T) {
	for _, c := range []struct{ pattern, matches, fails string }{
		{`\p{Alnum}{4,12}`, "shop42", "shöp42"},
		{`\p{Alpha}\P{Alpha}\p{Punct}\p{XDigit}\p{Blank}\p{Graph}\p{Print}`, "aé_F\t~ ", "éé_F\t~ "},
		{`[\p{Lower}\p{Digit}-]+`, "a-1", "A-1"},
		{`\p{IsAlphabetic}\pL\p{IsLatin}\p{javaUpperCase}\p{Lu}`, "éяaÉA", "éяяÉA"},
		{`[a-z&&[^aeiou]]+`, "xyz", "xaz"},
		{`[a-z&&def]`, "e", "&"},
		{`[a-c[x-z]]+`, "ax", "a]"},
		{`[[:alpha:]]+`, "pal:", "b"},
		{`[\w-.]+`, "a-b.c", "a,b"},
		{`[]a][^]a][a-]`, "]b-", "]]-"},
		{`\Qa.b\E+[\Q^]\E]`, "a.bb]", "axb]"},
		{`a*+a|b`, "b", "aa"},
		{`(?i)[^b]c(?-i)d`, "ACd", "BCd"},
		{`(?i:k)k`, "Kk", "\u212ak"},
		{`a.b`, "a b", "a\rb"},
		{`(?s)a.b`, "a\nb", "ab"},
		{`(?m)^a$\n^b$`, "a\nb", "a\nc"},
		{`\s\h\R\v`, "\v\u00a0\r\n\n", "\v\n\r\n\n"},
		{`\u0041\x42\x{43}\0104\cA\e\-\/\_`, "ABCD\x01\x1b-/_", "ABCD"},
		{`(?<first>[ab])(c)\k<first>\2`, "acac", "acbc"},
		{`(?!.*--)(^[a-z-]+$)(?<!-)`, "a-b", "a--b"},
		{`^$|^a{2,}$`, "", "a"},
		{`.{1,2048}`, "😀", ""},
	} {
		t.Run(c.pattern, func(t *testing.T) {
			assert.Empty(t, load(t, patterned(c.pattern), given("P", c.matches)).Warnings)
			refused(t, patterned(c.pattern), "INVALID_PARAMETER", "must match", given("P", c.fails))
		})
	}
}

func TestAPatternThatCannotBeReadAsJavaDoesIsNotJudged(t *testing.T) {
	for _, pattern := range []string{`\p{InGreek}`, `(?x) a b`, `(?U)\w`, `[^a[b]]`, `(?i)\p{Lower}`, `\X`, `a{`, `\y`} {
		require.Equal(t, []string{"NOT_CHECKED"}, codes(load(t, patterned(pattern), given("P", "?")).Warnings), pattern)
	}
	for _, pattern := range []string{`(a`, `a)`, `[a`, `*a`, `[z-a]`, `a\`} {
		refused(t, patterned(pattern), "INVALID_TEMPLATE", "not a valid regular expression", given("P", "a"))
	}
}

func FuzzPattern(f *testing.F) {
	for _, seed := range []string{`[a-z&&[^b]]\p{Alnum}{1,2}+`, `(?i)(?<n>\Qa\E)\k<n>|\x{41}[\0101-\u0042]$`} {
		f.Add(seed, "ab")
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		loaded, problems := try(t, patterned(string([]rune(pattern))), given("P", text))
		require.NotEqual(t, loaded == nil, len(problems) == 0)
	})
}
