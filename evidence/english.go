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
var plainTerms = termSet(`ability able accept access accord achieve act action activity actual actually add adopt advantage advice advise affect aid aim allow almost already alternative altogether
always amount anywhere apart appeal appear apply approach appropriate approximate area arrange aspect assist associate assume attempt attention attribute available aware
away base basic basis become begin behind benefit better big bit brief bring broad call capable careful case category cause certain challenge chance change characteristic
characterize check choose circumstance clarify clear combine come common compare complete component concept concern condition conduct confirm consequence consider consist
consistent contain content continue contrast contribute convenient core correct course cover create critical crucial culprit current data decide default define degree
demonstrate depend derive description design desire desk detail determine device diagnose differ difference difficult direct discuss distinct distinguish diverse double
draw due easier easiest easy effect element elsewhere emphasize employ encourage end engage enhance enjoy enough ensure enter entire especially essential establish
everywhere evident exact exactly excessive exist expect experience extent extra facilitate fact factor fail far fast faster feature few find finish fix focus form former
frustrate full function fundamental gentle goal handle handy hear highlight hit idea identify impact imply important improve individual influence initial insight instead
intend interpret involve issue item keep key kind last later latter lead learn least leave less level likely limit list little long longer lose lot main maintain major
manner match matter maximum mean merely minimal minimum minor miss multiple name nature necessary negative never new normal notable nothing notice number numerous
objective obtain occur offer often opportunity order original overview part particular patience people perform person perspective place play plus point positive possible
potential practice precise prefer present prevent primary principle prior problem procedure proceed process produce product profound promote proper purpose put quality
quantity quick quite quote range rather reach reachable reason receive recommend reflect regular relate relevant rely remain remember represent request require resolve
respective response rest result role rule run safe say scope section see seek self serve service set setup several short show side significant similar simple situation
size solution solve somewhere soon sort space speak specific specify start stay stop straight strong structure stuck subject subsequent substantial successful sufficient
suitable support system take team technique tell temporary tend term think throughout time together topic total trouble turn type typical ultimate underlying understand
unique usual variety various vary vital wait want watch whole wide wish word work wrong`)

func termSet(words string) func() map[string]bool {
	return sync.OnceValue(func() map[string]bool {
		terms := map[string]bool{}
		for w := range strings.FieldsSeq(words) {
			terms[termOf(w)] = true
		}
		return terms
	})
}

// onsets are the runs of consonants that can start an English word.
var onsets = set(`bl br ch chl chr cl cr dr dw fl fr gh gl gn gr kn kr mn ph phr pl pn pr ps rh sc sch scr sh shr sk sl sm sn sp sph spl spr sq st str sw th thr thw tr ts tw wh wr`)

// commonNames have capitals, but name no product or person.
var commonNames = set(`id ids sms url urls cli gui ui pc os vm vms faq pm ok pdf usb ip api tl dr internet web english pcs pdfs cpu cpus gpu gpus hmm`)

// synonyms maps a stem to the first of its group. Irregular forms are here too.
var synonyms = sync.OnceValue(func() map[string]string {
	stems := map[string]string{}
	for group := range strings.SplitSeq(`need require necessary, choose chose chosen select pick, click press tap, delete remove erase wipe discard, restart reboot relaunch,
open launch, close quit exit shut, enter input, contact reach, help assist, fix repair resolve solve, problem issue trouble, error fault, change modify alter edit adjust,
check verify confirm, show shown display, get got gotten obtain, buy bought purchase, start begin began begun, stop halt, end finish, big large huge, small tiny,
fast quick rapid, make made, take took taken, give gave given, go went gone head navigate visit, find found locate, keep kept retain, send sent, write wrote written,
run ran execute, know knew known, see saw seen, say said, tell told, pay paid, lose lost, hold held, leave left, come came, mean meant, build built, break broke broken, forget forgot forgotten,
child children, person people, foot feet, tooth teeth, man men, woman women, eat ate eaten consume, grow grew grown, freeze froze frozen, use utilize usage,
app application program software, computer laptop pc machine, phone mobile smartphone telephone, folder directory, website site webpage, link url tie, email mail message, login signin logon sign log,
cost price fee charge, allow permit, extend prolong, increase raise boost, reduce decrease, mix combine stir blend, cut slice chop, doctor physician, illness disease,
picture image photo, wrong incorrect, try attempt, approve accept, expire lapse, cancel abort, stuck jam, staff employee, manager supervisor boss, prompt ask, setting preference, colour color, junk spam, backup backed, reply respond response, arrive deliver, paper sheet,
storage space, limit cap maximum, centre center middle`, ",") {
		words := strings.Fields(group)
		for _, w := range words {
			stems[stem(w)] = stem(words[0])
		}
	}
	return stems
})
