package evidence

import (
	"strings"
	"sync"
)

var grammarWords = set(`a about above across after again against all along also although am among an and another any anyone anything are around as at
be because been before being below between both but by can cannot could d did do does doing done down during each eg either else etc even ever every for from
had has have having he her here him his how however i ie if in into is it its itself just let ll m many may me might more most much must my
neither no none nor not now of off on once only onto or other others otherwise our out over own per please re s same shall she should since so some someone something everything everyone
still such than that the their them themselves then there therefore these they this those though through thus to too toward towards under unless until up upon us
ve very via was we were what whatever when whenever where whereas whether which while who whom whose why will with within without would yes yet you your yours yourself`)

// fillerTerms are talk about an answer and its sources. They claim nothing.
var fillerTerms = termSet(`according addition additional afterward afterwards ahead answer anymore article ask back based best bet conclude conclusion context describe despite different document
documentation example explain feel final fine first follow free further furthermore general get give go good great guide hand happen heads help hence include indicate
information instance instruction know like look luck make meantime meanwhile mention method mind moment moreover need news next note ok okay option outline overall
passage provide question ready refer regard regardless resort right second seem sound source state step suggest summarize summary sure text thing third tip today trick
try unable unfortunately use user way well worry worth`)

// plainTerms are the words with which any topic is explained. A paraphrase adds
// them freely, so their absence from a source is a weak sign of invention.
var plainTerms = termSet(`able access accord achieve actual actually add advice advise affect aid allow almost already alternative altogether always amount apart appeal appear apply approach
appropriate approximate area arrange aspect assist associate assume available aware away base basic become begin better bit brief bring call careful case cause certain
chance change characterize check choose clarify clear come common compare complete concern condition confirm consider consist contain continue contrast convenient correct
course cover create crucial current decide default define depend description desire detail determine diagnose differ difference difficult direct discuss double due easier
easiest easy effect emphasize end enhance enjoy enough ensure entire especially essential exact exactly exist expect experience extra fact factor far fast faster few find
finish fix focus form frustrate full gentle handle handy highlight hit idea identify impact important improve individual initial instead intend involve issue item keep
key kind last later lead learn least leave less level likely limit list little long lose lot main manner match matter maximum mean merely minimum multiple name necessary
never new normal nothing notice number numerous obtain occur offer often order original part particular patience people perform person place play plus point possible
potential practice prefer present prevent primary problem procedure proceed process proper purpose put quick quite quote range rather reach reason receive recommend
relate relevant remain remember require resolve respective response result role rule say section see self serve set several short show side significant similar simple
situation size solution solve soon sort specific specify start stay straight stuck successful sufficient suitable take tell term think throughout time together total
trouble turn type typical underlying understand usual variety various vary wait want watch whole wish word work wrong`)

func termSet(words string) func() map[string]bool {
	return sync.OnceValue(func() map[string]bool {
		terms := map[string]bool{}
		for w := range strings.FieldsSeq(words) {
			terms[termOf(w)] = true
		}
		return terms
	})
}

// commonNames have capitals, but name no product or person.
var commonNames = set(`id ids sms url urls cli gui ui pc os vm vms faq pm ok pdf usb ip api tl dr internet web english`)

// synonyms maps a stem to the first of its group. Irregular forms are here too.
var synonyms = sync.OnceValue(func() map[string]string {
	stems := map[string]string{}
	for group := range strings.SplitSeq(`need require necessary, choose chose chosen select pick, click press tap, delete remove erase wipe discard, restart reboot relaunch,
open launch, close quit exit shut, enter input, contact reach, help assist, fix repair resolve solve, problem issue trouble, error fault, change modify alter edit adjust,
check verify confirm, show shown display, get got gotten obtain, buy bought purchase, start begin began begun, stop halt, end finish, big large huge, small tiny,
fast quick rapid, make made, take took taken, give gave given, go went gone head navigate visit, find found locate, keep kept retain, send sent, write wrote written,
run ran execute, know knew known, see saw seen, say said, tell told, pay paid, lose lost, hold held, leave left, come came, mean meant, build built, break broke broken, forget forgot forgotten,
child children, person people, foot feet, tooth teeth, man men, woman women, eat ate eaten consume, grow grew grown, freeze froze frozen, use utilize usage,
app application program software, computer laptop pc machine, phone mobile smartphone telephone, folder directory, website site webpage, link url, email mail, login signin logon,
cost price fee charge, allow permit, extend prolong, increase raise boost, reduce decrease, mix combine stir blend, cut slice chop, doctor physician, illness disease,
picture image photo, wrong incorrect, try attempt, expire lapse, cancel abort, stuck jam, staff employee, manager supervisor boss, prompt ask, setting preference, colour color, junk spam, backup backed, reply respond response, arrive deliver, paper sheet,
storage space, limit cap maximum, centre center middle`, ",") {
		words := strings.Fields(group)
		for _, w := range words {
			stems[stem(w)] = stem(words[0])
		}
	}
	return stems
})
