package evidence

import (
	"strings"
	"sync"
)

var grammarWords = set(`a about above across after again against all along also although am among an and another any anyone anything are around as at
be because been before being below between both but by can cannot could d did do does doing done down during each eg either else etc even ever every for from
had has have having he her here him his how however i ie if in into is it its itself just let ll m many may me might more most much must my
neither no none nor not now of off on once only onto or other others otherwise our out over own per please re s same shall she should since so some someone something
still such than that the their them themselves then there therefore these they this those though through thus to too toward towards under unless until up upon us
ve very via was we were what whatever when whenever where whereas whether which while who whom whose why will with within without would yes yet you your yours yourself`)

// plainTerms are the words with which any topic is explained. A paraphrase adds
// them freely, so their absence from a source is no sign of invention.
var plainTerms = sync.OnceValue(func() map[string]bool {
	terms := map[string]bool{}
	for w := range strings.FieldsSeq(`able accord achieve actual add addition additional advice advise afterward afterwards ahead allow almost already alternative altogether always amount answer
anymore apart appear apply approach appropriate approximate area article ask aspect assist associate assume available away back base basic become begin best better bit brief bring
call case cause certain chance change characterize check choose clear come common compare complete concern conclude conclusion confirm consider consist contain context continue contrast correct course cover create current
default define depend describe description desire detail determine differ difference different direct discuss document documentation due easy easier easiest effect end enjoy enough ensure entire especially essential exact example exist expect experience explain extra
fact factor far feel few final find fine finish first fix follow form free frustrate full further furthermore general get give go good great guide handle happen help hence highlight
idea identify important include indicate individual information initial instance instead instruction involve issue keep key kind know last later lead learn least leave less like likely limit list little long look lot
main make manner matter maximum mean meantime meanwhile mention method mind minimum moment moreover multiple name necessary need never new news next normal note nothing notice number obtain occur offer often okay ok option order outline overall
part particular passage people perform person place plus point possible potential prefer present primary problem procedure proceed process proper provide purpose put question quick quite range rather reach ready reason receive recommend refer regard relate relevant remain remember
require resolve respective response result right say second section see seem serve set several short show significant similar simple situation solve solution soon sort source specific specify start state step straight successful sufficient suggest suitable summarize summary sure
take tell term text thing think third time tip today together total trick trouble try turn type typical unable understand unfortunately use user usual various vary variety want way well whole wish work worry worth`) {
		terms[termOf(w)] = true
	}
	return terms
})

// synonyms maps a stem to the first of its group. Irregular forms are here too.
var synonyms = sync.OnceValue(func() map[string]string {
	stems := map[string]string{}
	for group := range strings.SplitSeq(`need require necessary, choose chose chosen select pick, click press tap hit, delete remove erase wipe discard, restart reboot relaunch,
open launch, close quit exit shut, enter input, contact reach, help assist, fix repair resolve solve, problem issue trouble, error fault, change modify alter edit adjust,
check verify confirm, show shown display, get got gotten obtain, buy bought purchase, start begin began begun, stop halt, end finish, big large huge, small tiny,
fast quick rapid, make made, take took taken, give gave given, go went gone head navigate visit, find found locate, keep kept retain, send sent, write wrote written,
run ran execute, know knew known, see saw seen, say said, tell told, pay paid, lose lost, hold held, leave left, come came, mean meant, build built, break broke broken, forget forgot forgotten,
child children, person people, foot feet, tooth teeth, man men, woman women, eat ate eaten consume, grow grew grown, freeze froze frozen, use utilize usage,
app application program software, computer laptop pc machine, phone mobile smartphone telephone, folder directory, website site webpage, link url, email mail, login signin logon,
cost price fee charge, allow permit, extend prolong, increase raise boost, reduce decrease, mix combine stir blend, cut slice chop, doctor physician, illness disease,
picture image photo, wrong incorrect, try attempt, expire lapse, cancel abort, stuck jam, staff employee, manager supervisor boss, prompt ask, setting preference, colour color, centre center middle`, ",") {
		words := strings.Fields(group)
		for _, w := range words {
			stems[stem(w)] = stem(words[0])
		}
	}
	return stems
})
