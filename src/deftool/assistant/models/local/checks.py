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
    """

    rule: str
    form: str
    examples: Sequence[tuple[str, ...]]
    as_chat: bool = False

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
        tokens = (await server.next_tokens(await self.prompt(server, asked))).items()
        starts = [(start, p) for token, p in tokens if len(start := token.strip().lower()) > 1]
        found = {
            answer: 1e-9 + sum(p for start, p in starts if answer.lower().startswith(start)) for answer in self.answers
        }
        return {answer: probability / sum(found.values()) for answer, probability in found.items()}


KIND = Check(
    rule="Sort messages to a voice assistant. A request wants it to do or note something now. A correction changes "
    "a value in what it has just done. A question only wants an answer. A remark is chat, an opinion, something about "
    "the past, or says what not to do.",
    form='"{}" = ',
    examples=[
        ("could you let Sam borrow it?", "request"),
        ("such a good book, that", "remark"),
        ("sauna to 80", "request"),
        ("we played squash at 6 on Monday", "remark"),
        ("did you stop the pump?", "question"),
        ("no, I meant 7", "correction"),
        ("don't start the pump", "remark"),
        ("I need a court for Friday", "request"),
        ("should I heat the sauna to 90?", "question"),
        ("please, do not ever renew it", "remark"),
        ("Jo wants to know if we've any thrillers in", "question"),
        ("oh and Emma too", "request"),
        ("it's come back, so you can scrub that", "request"),
        ("ayer reservé una pista", "remark"),
        ("it's boiling in here, kill the heater", "request"),
        ("hmm, 85 actually", "correction"),
        ("morning! bit chilly in here", "remark"),
        ("bear in mind that Jo has the key", "request"),
        ("how are we off for towels", "question"),
        ("my brother booked a court for 9", "remark"),
        ("alza la sauna a novanta", "request"),
        ("no need to renew it", "remark"),
        ("lorry's here, sign for the towels", "request"),
        ("non, plutôt jeudi", "correction"),
        ("right, keep going", "request"),
        ("what if I lent it to Jo", "question"),
        ("oh no, stop it", "request"),
        ("remind me who had Faust", "question"),
        ("bung two towels on my tab", "request"),
        ("the pool was at 26 all week", "remark"),
        ("hang on, make that squash", "correction"),
        ("Ist die Sauna schon heiß?", "question"),
        ("Leih Faust aus", "request"),
        ("ok", "remark"),
        ("am I allowed to book for 6?", "question"),
    ],
)
# Shown only the tool, the model refuses much loose speech. The call shows it how the words were understood.
FIT = Check(
    rule="A voice assistant picked a tool for a request. Is it the right tool? People speak loosely, but it must be "
    "the same action on the same kind of thing. Answer right or wrong.",
    form='Request: "{}"\nTool: {}\nCall: {}\n',
    as_chat=True,
    examples=[
        ("fire up the sauna", "Heat the sauna.", "heat_sauna()", "Right"),
        ("heat my lunch", "Heat the sauna.", "heat_sauna()", "Wrong"),
        ("book me a taxi", "Reserve a tennis court.", "book_court()", "Wrong"),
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
        ("give Jo a ring", "Text a member.", 'text(to="Jo")', "Wrong"),
        ("stick him on Monday's instead", "Add a player to a team.", 'join(player="Max", team="Monday")', "Right"),
        ("clean the windows", "Open or close a window.", 'move_window(to="open")', "Wrong"),
        ("bung two towels on my tab", "Add something to a member's bill.", 'charge(item="towel", count=2)', "Right"),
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
    rule="Sort functions. One that only looks something up or works something out reads. One that changes, saves, "
    "sends, starts or stops anything acts.",
    form="{}: {} = ",
    examples=[
        ("find_book", "Search the library for a book.", "reads"),
        ("lend_book", "Lend a book to a member.", "acts"),
        ("sauna", "Tells how hot the sauna is.", "reads"),
        ("log_swim", "Records a swim.", "acts"),
        ("late_fee", "Calculate the fee for a late book.", "reads"),
        ("pump", "Check, start or stop the pump.", "acts"),
        ("to_morse", "Converts text to Morse code.", "reads"),
        ("radio", "Plays a station.", "acts"),
        ("loans", "Returns everything on the list of loans.", "reads"),
        ("return_book", "Takes a book off the list of loans.", "acts"),
        ("solve_anagram", "Solves an anagram.", "reads"),
        ("notify", "Tell all members something.", "acts"),
        ("rank_players", "Sorts players by their scores.", "reads"),
        ("collect_fee", "Take a member's fee.", "acts"),
        ("swim_pace", "Predict a swimmer's time, or split it into laps.", "reads"),
        ("towel_delivery", "Count in towels that have arrived.", "acts"),
        ("next_class", "The time of the next class.", "reads"),
    ],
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
