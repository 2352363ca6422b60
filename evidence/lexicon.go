package evidence

import (
	"strconv"
	"strings"
	"sync"
)

func set(words string) func() map[string]bool {
	return sync.OnceValue(func() map[string]bool {
		all := map[string]bool{}
		for w := range strings.FieldsSeq(words) {
			all[w] = true
		}
		return all
	})
}

// groups maps each word of a comma-separated group to what name makes of the group.
func groups[T any](text string, name func(number int, words []string) T) func() map[string]T {
	return sync.OnceValue(func() map[string]T {
		all := map[string]T{}
		for number, group := range strings.Split(text, ",") {
			words := strings.Fields(group)
			for _, w := range words {
				all[strings.ReplaceAll(w, "_", " ")] = name(number, words)
			}
		}
		return all
	})
}

func first(_ int, words []string) string { return words[0] }

var (
	abbreviations  = set(`approx ca cf dr fig inc mr mrs ms prof st vs bzw esim ggf nr ext`)
	fileExtensions = set(`md markdown mdx txt text html htm pdf docx pptx xlsx csv`)
	escapes        = sync.OnceValue(func() *strings.Replacer {
		return strings.NewReplacer(` \ `, " ", `\_`, "_", `\*`, "*", `\/`, "/", `\"`, `"`, `\\`, `\`, `\n`, " ",
			`\u0026`, "&", `\u003c`, "<", `\u003e`, ">", "&lt;", "<", "&gt;", ">", "&amp;", "&")
	})

	englishNumbers = groups(`0 zero, 1 one, 2 two twice, 3 three, 4 four, 5 five, 6 six, 7 seven, 8 eight, 9 nine, 10 ten, 11 eleven, 12 twelve dozen,
13 thirteen, 14 fourteen, 15 fifteen, 16 sixteen, 17 seventeen, 18 eighteen, 19 nineteen, 20 twenty, 30 thirty, 40 forty, 50 fifty, 60 sixty,
70 seventy, 80 eighty, 90 ninety, 100 hundred, 1000 thousand`, first)
	foreignNumbers = groups(`zwei deux dos due twee kaksi kahden tva два, drei trois tres tre drie kolme kolmen три, vier quatre cuatro quattro quatro nelja fyra четыре,
funf cinq cinco cinque vijf viisi viiden fem пять, sechs six seis zes kuusi kuuden sex шесть, sieben sept siete sette sete zeven seitseman sju семь,
acht huit ocho otto oito kahdeksan atta восемь, neun neuf nueve nove negen yhdeksan nio девять, zehn dix diez dieci dez tien kymmenen tio десять,
elf onze undici yksitoista elva, zwolf douze doce dodici doze twaalf kaksitoista tolv`, func(n int, _ []string) string { return strconv.Itoa(n + 2) })

	// labels are followed or preceded by a number that only points at them.
	labels = set(`passage passages source sources step steps option options method methods way ways tip tips point points reason reasons
things example part schritt schritte etape etapes paso pasos vaihe steg`)

	runWords = set(`run execute`)
	// aroundCode are the words that prose puts right before or after a command or an option.
	aroundCode = set(`command commands tool tools first instead again module option options flag flags parameter argument switch line directive utility program client
use add set pass append try run execute type enter specify include put give call see edit open replace omit drop select choose check find copy save create
file folder directory path variable script example like next now finally default plain extra simply named
shows lists prints gives displays works requires needs tells lets takes`)

	negations        = set(`no not never cannot none nothing neither nor without unable impossible avoid cant dont doesnt isnt wont prohibited forbidden lack lacks non unlikely nobody`)
	foreignNegations = set(`nicht kein keine keinen keinem keiner nie niemals ohne pas jamais aucun aucune sans no nunca sin ningun ninguna nao sem
non mai senza niet geen nooit zonder inte ej aldrig ingen utan ikke ei ala alaa eivat et ilman не нет нельзя никогда без`)
	// notDenials, after a negation, make it say something else.
	notDenials    = set(`only just more less longer later matter worry worries forget hesitate all necessarily sure panic problem else nur seulement solo`)
	conditions    = set(`if when unless whether until once while whenever otherwise wenn falls si se jos om если`)
	clauseOpeners = set(`and but because although though whereas however so if when unless whether until while which since instead rather otherwise without
aber sondern wenn weil und mais si pero mutta jos men но если`)
	turns = set(`but however so instead although though`)

	// opposites lists pairs of groups. Each maps to its number, so that n/2 is the pair.
	opposites = groups(`enable enabled enables enabling activate activated turn_on switch_on, disable disabled disables disabling deactivate deactivated turn_off switch_off,
before, after, at_least minimum, at_most maximum up_to, more_than greater_than, less_than fewer_than,
required mandatory compulsory, optional, increase increases increased, decrease decreases decreased, available, unavailable, supported, unsupported,
allowed permitted, disallowed banned, valid, invalid, safe secure, unsafe insecure, encrypted, unencrypted, public, private, higher, lower,
permanent permanently, temporary temporarily, automatically, manually, include includes included, exclude excludes excluded,
limited, unlimited, accepted accepts, rejected rejects, faster, slower, quickly, slowly, midday noon, midnight, true, false`, func(n int, _ []string) int { return n })

	aboutSources = set(`passage passages source sources guide guides document documents documentation text context information article page pages i answer they`)
	telling      = set(`mention mentions mentioned provide provides provided say says state states stated specify specifies specified contain contains
cover covers covered find answer give gives given explain explains include includes address discuss describe offer list determine information`)
	courtesies = set(`hi hello hey dear thanks thank sorry apologize apologies hope glad happy cheers regards luck welcome worry worries panic
hallo danke gern gerne hoffe leid bonjour merci espere desole hesitez hola gracias espero siento dudes ciao grazie ola obrigado hei moi kiitos toivottavasti hej tack привет здравствуите спасибо надеюсь`)

	foreignGrammar = set(`der die das den dem des ein eine einen einem einer und oder ist sind wird werden wurde haben hat kann konnen kannst muss mussen musst soll sollten
sie ihr ihre ihren ihrem ihrer ihnen dein deine deinen sich mit von fur auf aus bei nach uber unter zum zur auch noch dann danach wenn falls dass diese dieser dieses
bitte einfach zuerst anschließend hier weitere weiteren fragen frage helfen hilfe melden folgende folgenden schritte damit aber alle ich mich
le la les un une du de et est sont vous votre vos pour avec dans sur par que qui cette ces peut pouvez devez faut puis ensuite etre avoir plus tout tous voici aide questions
el los las una del es son para por con su sus puede puedes debe debes tiene tienes esta este como cuando luego despues primero aqui ayuda pregunta preguntas favor
il gli della delle di che sono puoi deve questo questa um uma voce seu sua pode depois
het een van zijn voor naar moet kunt deze och att det som till ska maste din ditt sedan
ja tai etta ovat olla voit voi sinun taytyy pitaa kun jos sitten ensin myos tama jalkeen kanssa mita miten kuinka
это этот если чтобы можно нужно можете после затем ваша ваши вашего пожалуиста`)
)

func denseCourtesy(pair string) bool {
	return strings.ContainsAny(pair, "的了您你我请請吗嗎呢是在和可以好谢謝")
}
