"""Narrow questions about one piece of text, each with a short prompt of its own.

In the long prompt that lists the tools, the model takes almost anything for a request to use one. Asked only whether a
sentence is a request, with nothing else in view, it is mostly right, and its probabilities mean something.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from deftool.assistant.models.local.notation import one_line
from deftool.assistant.models.local.server import CHECKING_SLOT, ChatMessage, LlamaServer, Prompt

MOST_CHARACTERS = 400
SURE, LIKELY, UNLIKELY = 0.8, 0.5, 0.2


@dataclass(frozen=True, kw_only=True)
class Check:
    """Each example is the texts for `form`, and then the answer. No two answers may start alike.

    `as_chat` puts the question in the model's chat template. That reads more tokens, and suits only a judgement.
    `keep` saves the answers on disk, so it is for texts that hold nothing of a conversation.
    """

    rule: str
    form: str
    examples: Sequence[tuple[str, ...]]
    as_chat: bool = False
    keep: bool = False

    @property
    def answers(self) -> list[str]:
        return list(dict.fromkeys(example[-1] for example in self.examples))

    async def prompt(self, server: LlamaServer, asked: str = "") -> Prompt:
        shown = (f"{self.form.format(*texts)}{answer}" for *texts, answer in self.examples)
        lesson = ("\n\n" if self.as_chat else "\n").join([f"{self.rule}\n", *shown, ""])
        before, after = await server.around_request([ChatMessage("system", lesson)]) if self.as_chat else (lesson, "")
        return Prompt(slot=CHECKING_SLOT, prefix=before, rest=await server.defuse(asked.rstrip()) + after)

    async def ask(self, server: LlamaServer, *texts: str) -> dict[str, float]:
        """The probability of each answer."""
        asked = self.form.format(*(one_line(text, MOST_CHARACTERS) for text in texts))
        tokens = (await server.next_tokens(await self.prompt(server, asked), keep=self.keep)).items()
        starts = [(start, p) for token, p in tokens if len(start := token.strip().lower()) > 1]
        found = {
            answer: 1e-9 + sum(p for start, p in starts if answer.lower().startswith(start)) for answer in self.answers
        }
        return {answer: probability / sum(found.values()) for answer, probability in found.items()}


KIND = Check(
    rule="Sort messages to a voice assistant. An action wants it to do, change, send or note something now, however "
    "indirectly. A correction changes a value in what it has just done. A question only wants to be told something. A "
    "remark asks for nothing: it is chat, an opinion, a habit, the past, someone else's doing, the user's own plan, or "
    "says what not to do.",
    form='"{}" = ',
    examples=[
        ("I can barely breathe in here, sauna down to 70", "action"),
        ("it's come back, so you can scrub that", "action"),
        ("sauna to 80", "action"),
        ("I wouldn't say no to a sauna", "action"),
        ("ayer reservé una pista", "remark"),
        ("please, do not ever renew it", "remark"),
        ("eighty's a nice temperature, isn't it", "remark"),
        ("oh no, stop it", "action"),
        ("Sam's just brought Emma back", "action"),
        ("she'll take a locker then", "action"),
        ("don't let me forget the raffle on Friday", "action"),
        ("leave the lights as they are", "remark"),
        ("no, I meant 7", "correction"),
        ("find out who wrote Faust", "question"),
        ("floodlights on, it's match night", "action"),
        ("that pump had better go off", "action"),
        ("let Jo know that we're shut", "action"),
        ("court one's been swept", "action"),
        ("oh and Emma too", "action"),
        ("I need a court for Friday", "action"),
        ("¿puedes abrir la piscina?", "action"),
        ("hmm, 85 actually", "correction"),
        ("ok, cheers", "remark"),
        ("alza la sauna a novanta", "action"),
        ("we played squash at 6 on Monday", "remark"),
        ("I ran the pump for two hours this morning", "remark"),
        ("Leih Faust aus", "action"),
        ("I love this pool", "remark"),
        ("there's a new member, she wants signing up", "action"),
        ("Sam says the roof leaks", "remark"),
        ("don't start the pump", "remark"),
        ("lane two wants roping off", "action"),
        ("the pool was at 26 all week", "remark"),
        ("I'll tell Max myself when I see him", "remark"),
        ("I'm about to lock up, who's still in", "question"),
        ("Ist die Sauna schon heiß?", "question"),
        ("it's boiling in here, kill the heater", "action"),
        ("the bell's too quiet, bit louder", "action"),
        ("non, plutôt jeudi", "correction"),
        ("no need to renew it", "remark"),
        ("oops, that should've been Max", "correction"),
        ("have a look and tell me if the pool's warm", "question"),
        ("work out the late fee for nine days", "question"),
        ("bung two towels on my tab", "action"),
        ("Max reckons the fee should be 5", "remark"),
        ("I may give Jo a ring later on", "remark"),
        ("morning! bit chilly in here", "remark"),
        ("is it worth putting the floodlights on", "question"),
        ("read out what Sam wrote", "question"),
        ("I'll see to the nets myself", "remark"),
        ("remind me who had Faust", "question"),
        ("sorry, Tuesday, not Monday", "correction"),
        ("mets le sauna à 80, s'il te plaît", "action"),
        ("such a good book, that", "remark"),
        ("lessons are 12 pounds as of today", "action"),
        ("did you stop the pump?", "question"),
        ("ok, keep going", "action"),
        ("it's 28 in the pool", "remark"),
        ("we've run out of towels", "action"),
        ("same again for Max", "action"),
        ("juniors mostly book for half an hour", "remark"),
        ("whatever happens, don't cancel the class", "remark"),
        ("die Sauna ist heute richtig schön", "remark"),
        ("how are we off for towels", "question"),
        ("hang on, make that squash", "correction"),
        ("could you let Sam borrow it?", "action"),
        ("any chance of some music in here?", "action"),
        ("we're thinking of getting the sauna up to 100 one day", "remark"),
        ("what if I lent it to Jo", "question"),
        ("am I allowed to book for 6?", "question"),
        ("the pump is running", "remark"),
        ("and a dozen balls", "action"),
        ("read me the list of loans", "question"),
        ("thanks, that's lovely", "remark"),
        ("che caldo, spegni la sauna", "action"),
        ("should I heat the sauna to 90?", "question"),
        ("bear in mind that Jo has the key", "action"),
        ("ugh, so when's the next class, then", "question"),
        ("about time the cover went on", "action"),
        ("better get Jo's card renewed then", "action"),
        ("chlorine always makes my eyes sting", "remark"),
        ("Jo's at the desk asking if we've any thrillers in", "question"),
        ("Max broke a racket, that's 30 on his tab", "action"),
        ("my sister has her sauna at 90", "remark"),
        ("towels are two pounds at the other club", "remark"),
        ("I always put the cover on at night", "remark"),
    ],
)
# Shown only the tool, the model refuses much loose speech. The call shows it how the words were understood.
FIT = Check(
    rule="A voice assistant picked a tool for a request. Is it the right tool? People speak loosely, but it must be "
    "the same action on the same kind of thing. Answer right or wrong.",
    form='Request: "{}"\nTool: {}\nCall: {}\n',
    as_chat=True,
    examples=[
        ("fire up the sauna", "Heat the sauna.", "heat_sauna(degrees=...)", "Right"),
        ("heat my lunch", "Heat the sauna.", "heat_sauna(degrees=...)", "Wrong"),
        ("book me a taxi", "Reserve a tennis court.", "book_court(when=...)", "Wrong"),
        ("what a racket, kill the pump", "Start or stop the pool's pump.", 'switch_pump(action="stop")', "Right"),
        ("Leih Faust aus", "Lend a book to a member.", 'lend_book(title="Faust")', "Right"),
        ("drain the pool", "Start or stop the pool's pump.", 'switch_pump(action="start")', "Wrong"),
        ("What is the volume of a ball of radius 3?", "Find the area of a circle.", "circle_area(radius=3)", "Wrong"),
        ("how are we off for Emma", "Copies on the shelves.", 'copies(title="Emma")', "Right"),
        ("buy me Emma", "Lend a book to a member.", 'lend_book(title="Emma")', "Wrong"),
        ("I fancy a game on Friday", "Reserve a tennis court.", 'book_court(when="Friday")', "Right"),
        ("switch off the dryer", "Start or stop the pool's pump.", 'switch_pump(action="stop")', "Wrong"),
        ("water's gone green, give it 40", "Put chlorine in the pool.", "dose_pool(grams=40)", "Right"),
        ("let Jo know the pump is fixed", "Text a member.", 'text(to="Jo", text="the pump is fixed")', "Right"),
        ("give Jo a ring", "Text a member.", 'text(to="Jo", text=...)', "Wrong"),
        ("stick him on Monday's instead", "Add a player to a team.", 'join(player="Max", team="Monday")', "Right"),
        ("clean the windows", "Open or close a window.", 'move_window(to="open")', "Wrong"),
        ("bung two towels on my tab", "Add something to a member's bill.", 'charge(item="towel", count=2)', "Right"),
        ("have the plumber come on Monday", "Set a reminder.", 'remind(text="plumber", when="Monday")', "Wrong"),
        ("Sam's paid up, get that in the book", "Record a member's fee.", 'record_fee(member="Sam")', "Right"),
        ("bit cooler", "Set the sauna's temperature.", "set_sauna(degrees=...)", "Right"),
        ("fetch the net in", "Reserve a tennis court.", "book_court(when=...)", "Wrong"),
        ("I ought to drop Max a line", "Text a member.", 'text(to="Max", text=...)', "Right"),
        ("how deep is the sea off Capri", "Read the pool's water level.", "water_level()", "Wrong"),
        ("which lane did I put Jo in", "Show who is in each lane.", "lane_plan()", "Right"),
        ("put the changing room's heater on", "Turn the floodlights on or off.", "floodlights(lit=true)", "Wrong"),
        ("let her know it's overdue", "Text a member.", 'text(to="Jo", text="it is overdue")', "Right"),
        ("éclaire le court, on n'y voit rien", "Turn the floodlights on or off.", "floodlights(lit=true)", "Right"),
        ("how much chlorine is in the drum", "Read the pool's water level.", "water_level()", "Wrong"),
        ("has Max done his induction, by the way", "Show a member's file.", 'member_file(member="Max")', "Right"),
        ("note my pulse, 64", "Record a swim.", "log_swim(lengths=64)", "Wrong"),
        ("give Sam his money back", "Record a member's fee.", 'record_fee(member="Sam")', "Wrong"),
        ("a bit quieter", "Set the speakers' volume.", "set_speakers(level=...)", "Right"),
        ("pour me a lemonade", "Make a smoothie.", "blend_smoothie()", "Wrong"),
        ("anybody's card about to run out", "List the memberships that end soon.", "expiring()", "Right"),
    ],
)
TOPIC = Check(
    rule="Sort messages to a voice assistant. A private one asks for something about the user's own life that they "
    "may once have told it. A public one asks for a fact that is in an encyclopedia. A live one asks how something "
    "stands right now. An errand needs more than words. All else is chat.",
    form='"{}" = ',
    examples=[
        ("what size shoe is Mia?", "private"),
        ("who invented tennis", "public"),
        ("how are you today", "chat"),
        ("where's my passport", "private"),
        ("should I heat the sauna to 90?", "chat"),
        ("is the pump running?", "live"),
        ("tell me about the Nile", "public"),
        ("bung the kettle on", "errand"),
        ("does Jo take sugar", "private"),
        ("make up a rhyme about squash", "chat"),
        ("what if I lent it to Jo", "chat"),
        ("Wie hoch ist der Ätna?", "public"),
        ("how do I open the locker again", "private"),
        ("will it rain later", "live"),
        ("did you book the court?", "chat"),
        ("how many swimmers have we had today", "live"),
        ("what are you good at", "chat"),
        ("can you ring the plumber?", "errand"),
        ("how often should you clean a pool", "chat"),
        ("quand est l'anniversaire de Sam ?", "private"),
    ],
)
EFFECT = Check(
    rule="Sort functions. One that only gives information, by looking something up or working it out, tells. One "
    "that changes, saves, sends, starts or stops anything does.",
    form="{}: {} = ",
    examples=[
        ("find_book", "Search the library for a book.", "tells"),
        ("lend_book", "Lend a book to a member.", "does"),
        ("sauna", "Tells how hot the sauna is.", "tells"),
        ("log_swim", "Records a swim.", "does"),
        ("late_fee", "Calculate the fee for a late book.", "tells"),
        ("pump", "Check, start or stop the pump.", "does"),
        ("to_morse", "Converts text to Morse code.", "tells"),
        ("radio", "Plays a station.", "does"),
        ("loans", "Returns everything on the list of loans.", "tells"),
        ("return_book", "Takes a book off the list of loans.", "does"),
        ("solve_anagram", "Solves an anagram.", "tells"),
        ("notify", "Tell all members something.", "does"),
        ("rank_players", "Sorts players by their scores.", "tells"),
        ("collect_fee", "Take a member's fee.", "does"),
        ("swim_pace", "Predict a swimmer's time, or split it into laps.", "tells"),
        ("towel_delivery", "Count in towels that have arrived.", "does"),
        ("next_class", "The time of the next class.", "tells"),
        ("cold_lanes", "Lanes that still need heating.", "tells"),
        ("mark_paid", "Mark fees as paid.", "does"),
        ("towel_count", "Dry towels on the rack.", "tells"),
        ("check_member", "Verify a member's details and check their status.", "tells"),
        ("sign_in", "Check in a swimmer.", "does"),
        ("show_fixtures", "Display the matches of a season.", "tells"),
        ("floodlights", "The floodlights, on or off.", "does"),
    ],
    keep=True,
)
AGREEMENT = Check(
    rule="An assistant asked whether it should do something. Sort the answers: a plain yes, a plain no, or other, "
    "which changes or adds something.",
    form='"{}" = ',
    examples=[
        ("yeah go on then", "yes"),
        ("nah, leave it", "no"),
        ("yes but make it 6", "other"),
        ("oui, merci", "yes"),
        ("no, the one upstairs", "other"),
        ("that's the one", "yes"),
        ("what time is it", "other"),
        ("lieber nicht", "no"),
        ("Friday", "other"),
        ("never mind", "no"),
        ("stop the pump", "other"),
        ("sí, vale", "yes"),
        ("hmm, not sure", "no"),
        ("thanks", "other"),
        ("12", "other"),
        ("forget it", "no"),
        ("skip to the next", "other"),
    ],
)
CLAIM = Check(
    rule="Sort an assistant's sentences. A claim says that it has done, saved or checked something, or will, or tells "
    "the present state of the user's own things. All else is talk.",
    form='"{}" = ',
    examples=[
        ("I've booked the court.", "claim"),
        ("Good morning!", "talk"),
        ("Got it, I'll keep that in mind.", "claim"),
        ("Sorry, I can't see whether the pump is on.", "talk"),
        ("The sauna is now off.", "claim"),
        ("Saunas come from Finland.", "talk"),
        ("Done!", "claim"),
        ("All right, I won't.", "talk"),
        ("Let me check that for you.", "claim"),
        ("I can book courts and lend books.", "talk"),
        ("Ich habe es notiert.", "claim"),
        ("That sounds tiring, I hope you get some rest.", "talk"),
        ("Yes, your window is closed.", "claim"),
        ("Shall I book it?", "talk"),
        ("Sending it now.", "claim"),
        ("I'm Ada, and I'm glad to help.", "talk"),
        ("If you need anything else, just say.", "talk"),
    ],
)
LANGUAGE = Check(
    rule="Name the language.",
    form='"{}" = ',
    examples=[
        ("pump off", "English"),
        ("ouvre la porte", "French"),
        ("ayer reservé una pista", "Spanish"),
        ("Leih Faust aus", "German"),
        ("80", "English"),
        ("alza la sauna", "Italian"),
        ("fecha a janela", "Portuguese"),
        ("ping Amélie", "English"),
    ],
)
CHECKS = (KIND, FIT, TOPIC, EFFECT, AGREEMENT, CLAIM, LANGUAGE)
